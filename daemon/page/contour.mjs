// Where a value on a grid crosses zero, by marching squares.

/** @typedef {{x: number, y: number}} Point */

const GAP = { x: NaN, y: NaN };

/**
 * Returns pieces of line, each two points and then a gap.
 * @param {Point[]} grid a square of them, row by row
 * @param {number[]} values one for each
 * @returns {Point[]}
 */
export function zeroContour(grid, values) {
  const side = Math.sqrt(grid.length);
  const pieces = [];
  for (let row = 0; row < side - 1; row++) {
    for (let column = 0; column < side - 1; column++) {
      const first = row * side + column;
      const corners = [first, first + 1, first + side + 1, first + side];
      const crossings = corners.flatMap((from, k) => {
        const to = corners[(k + 1) % corners.length];
        if (values[from] > 0 === values[to] > 0) {
          return [];
        }
        const share = values[from] / (values[from] - values[to]);
        return [{ x: grid[from].x + share * (grid[to].x - grid[from].x),
                  y: grid[from].y + share * (grid[to].y - grid[from].y) }];
      });
      for (let k = 0; k < crossings.length; k += 2) {
        pieces.push(crossings[k], crossings[k + 1], GAP);
      }
    }
  }
  return pieces;
}
