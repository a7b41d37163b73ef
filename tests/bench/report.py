"""Prints the benchmarks' figures as Markdown tables, a row at a time."""

import statistics


def heading(title, *columns):
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def show(title, figures, digits=2):
    row(title, *(f"{figure:.{digits}f}" for figure in figures))


def show_with_mean(title, errors):
    show(title, [*errors, statistics.mean(errors)])
