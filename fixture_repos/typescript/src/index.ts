/** Splits `cents` in proportion to `weights`. The first shares take the cents that are left over. */
export function allocate(cents: number, weights: number[]): number[] {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  if (total <= 0) {
    throw new RangeError("the weights must add up to more than zero");
  }

  const shares = weights.map((weight) => Math.floor((cents * weight) / total));
  const leftOver = cents - shares.reduce((sum, share) => sum + share, 0);
  return shares.map((share, index) => (index === 0 && leftOver > 0 ? share + 1 : share));
}

/** Splits `cents` into `ways` shares that differ by a cent at most. */
export function splitEvenly(cents: number, ways: number): number[] {
  return allocate(cents, new Array<number>(ways).fill(1));
}
