"""The public data sets on which error is compared, with the flags that read each."""

SETS = {
    "a9a": ("a9a.gz", []),
    "rcv1_small": ("rcv1_small.dat.gz", ["--format", "vw"]),
    "ag_news": ("ag_news.csv.gz", ["--no-header", "--label", "1", "--text", "2", "--text", "3"]),
    "criteo": ("criteo.csv.gz", ["--label", "Label", "--ignore", "Id"]),
    "elec": ("elec.csv.gz", ["--label", "class"]),
    "phishing": ("phishing.csv.gz", ["--label", "is_phishing"]),
    "digits": ("digits.csv.gz", ["--no-header", "--label", "65"]),
}


def one_pass_error(daemon, folder, name, algorithm):
    """Percent wrong in file order, each row predicted before it is learned."""
    file, flags = SETS[name]
    done = daemon.json("learn", folder / file, *flags, "--model", f"{name}-{algorithm}", "--algorithm", algorithm)
    return 100 * done["mistakes"] / done["learned"]
