// The paired sign-flip test, Holm's correction, and the interval of a difference.
//
// Everything in this folder repeats a part of benchsite/analysis, which explains the methods.
// tests/site/test_compare_figures.py holds the two to the same figures.

const MAX_DENOMINATOR = 1000;
const FRACTION_TOLERANCE = 1e-12;
const TOTAL_TOLERANCE = 1e-11;
const MAX_CONVOLUTION_OPERATIONS = 3_000_000;
const MAX_DIFFERENCES_TO_ENUMERATE = 28;
const Z_95 = 1.96;

/**
 * Return the sum of some numbers, with the rounding errors added back (Neumaier's method).
 *
 * @param {Iterable<number>} numbers
 */
function sumOf(numbers) {
  let total = 0;
  let lost = 0;
  for (const number of numbers) {
    const next = total + number;
    lost += Math.abs(total) >= Math.abs(number) ? total - next + number : number - next + total;
    total = next;
  }
  return total + lost;
}

/** @param {number[]} numbers */
function meanOf(numbers) {
  return sumOf(numbers) / numbers.length;
}

/** @param {number[]} numbers */
function sumOfSquares(numbers) {
  return sumOf(numbers.map((number) => number * number));
}

/**
 * Return the two-sided p-value of the sign-flip test, by the first method that applies.
 *
 * @param {number[]} differences None of them is 0.
 */
function signFlipP(differences) {
  if (differences.length === 0) return 1;
  if (new Set(differences.map(Math.abs)).size === 1) {
    const ups = differences.filter((difference) => difference > 0).length;
    return signTestP(ups, differences.length);
  }
  const steps = asIntegerSteps(differences);
  const exactP = steps && pByConvolution(steps);
  if (exactP !== null) return exactP;
  if (differences.length <= MAX_DIFFERENCES_TO_ENUMERATE) return pByEnumeration(differences);
  return erfc(Math.abs(sumOf(differences)) / Math.sqrt(2 * sumOfSquares(differences)));
}

/**
 * Return the two-sided p-value of the exact binomial test.
 *
 * @param {number} ups
 * @param {number} flips
 */
function signTestP(ups, flips) {
  let coefficient = 1n;
  let outcomesInTail = 1n;
  for (let count = 0; count < Math.min(ups, flips - ups); count += 1) {
    coefficient = (coefficient * BigInt(flips - count)) / BigInt(count + 1);
    outcomesInTail += coefficient;
  }
  // This divides by 2 ** flips, and keeps as many binary places as a number can hold.
  const places = 1000;
  const scaled = (outcomesInTail << BigInt(places + 1)) >> BigInt(flips);
  return Math.min(1, Number(scaled) / 2 ** places);
}

/**
 * Return the differences as multiples of one step, or null if no simple step fits.
 *
 * @param {number[]} differences
 */
function asIntegerSteps(differences) {
  const distinct = [...new Set(differences)];
  for (let denominator = 1; denominator <= MAX_DENOMINATOR; denominator += 1) {
    /** @param {number} difference */
    const numerator = (difference) => Math.round(difference * denominator);
    const allFit = distinct.every((difference) => {
      const error = Math.abs(numerator(difference) / denominator - difference);
      return numerator(difference) !== 0 && error <= FRACTION_TOLERANCE;
    });
    if (allFit) {
      const stepSize = distinct.map(numerator).reduce(greatestCommonDivisor, 0);
      return differences.map((difference) => numerator(difference) / stepSize);
    }
  }
  return null;
}

/**
 * @param {number} first
 * @param {number} second
 * @returns {number}
 */
function greatestCommonDivisor(first, second) {
  return second === 0 ? Math.abs(first) : greatestCommonDivisor(second, first % second);
}

/**
 * Return the exact p-value for integer differences, or null if computing it would be slow.
 *
 * @param {number[]} steps
 */
function pByConvolution(steps) {
  const gains = sumOf(steps.filter((step) => step > 0));
  const losses = -sumOf(steps.filter((step) => step < 0));
  const bound = Math.min(gains, losses);
  if ((bound + 1) * steps.length > MAX_CONVOLUTION_OPERATIONS) return null;

  // `chances[total]` is the chance that the differences which come out positive have that sum.
  const chances = new Float64Array(bound + 1);
  chances[0] = 1;
  for (const size of steps.map(Math.abs)) {
    for (let total = bound; total >= 0; total -= 1) {
      const rise = total >= size ? chances[total - size] : 0;
      chances[total] = (chances[total] + rise) / 2;
    }
  }
  return Math.min(1, 2 * sumOf(chances));
}

/**
 * Return the exact p-value by counting the assignments of signs whose total is as extreme.
 *
 * @param {number[]} differences
 */
function pByEnumeration(differences) {
  const middle = Math.floor(differences.length / 2);
  const firstTotals = allSignedTotals(differences.slice(0, middle));
  const secondTotals = allSignedTotals(differences.slice(middle));
  const threshold = Math.abs(sumOf(differences)) - TOTAL_TOLERANCE;

  // As the first half's total rises, ever fewer of the second half's totals are too low.
  let tooLowCount = secondTotals.length;
  let extremeCount = 0;
  for (const firstTotal of firstTotals) {
    while (tooLowCount > 0 && secondTotals[tooLowCount - 1] >= threshold - firstTotal) {
      tooLowCount -= 1;
    }
    extremeCount += secondTotals.length - tooLowCount;
  }
  return Math.min(1, (2 * extremeCount) / 2 ** differences.length);
}

/**
 * Return the total of the differences under every assignment of signs, lowest first.
 *
 * @param {number[]} differences
 */
function allSignedTotals(differences) {
  let totals = [0];
  for (const difference of differences) {
    totals = totals.flatMap((total) => [total + difference, total - difference]);
  }
  return totals.sort((first, second) => first - second);
}

/**
 * Return the complementary error function, which JavaScript lacks, of a number that is at least 0.
 *
 * @param {number} x
 */
function erfc(x) {
  const terms = 200;
  const scale = Math.exp(-x * x) / Math.sqrt(Math.PI);
  if (x < 2) {
    // A series gives erf(x). It would lose the digits of a small result.
    let term = x;
    let series = x;
    for (let index = 1; index < terms; index += 1) {
      term *= (2 * x * x) / (2 * index + 1);
      series += term;
    }
    return 1 - 2 * scale * series;
  }
  let continuedFraction = x;
  for (let index = terms; index > 0; index -= 1) {
    continuedFraction = x + index / 2 / continuedFraction;
  }
  return scale / continuedFraction;
}

/**
 * Return the p-values adjusted by Holm's step-down method, in their original order.
 *
 * @param {number[]} pValues
 */
function holm(pValues) {
  const adjusted = pValues.map(() => 1);
  const smallestFirst = [...pValues.keys()].sort((one, other) => pValues[one] - pValues[other]);
  let highestSoFar = 0;
  for (const [rank, index] of smallestFirst.entries()) {
    highestSoFar = Math.max(highestSoFar, (pValues.length - rank) * pValues[index]);
    adjusted[index] = Math.min(1, highestSoFar);
  }
  return adjusted;
}

/**
 * Return the 95% interval of the mean difference in score over suites that weigh equally.
 *
 * @param {{pairs: number, differences: number[]}[]} suites
 * @returns {[number, number]}
 */
function differenceInterval(suites) {
  const madeUpItems = 2 / suites.length;
  const means = [];
  const variancesOfMeans = [];
  for (const { pairs, differences } of suites) {
    const count = pairs + madeUpItems;
    const mean = sumOf(differences) / count;
    const itemVariance = (sumOfSquares(differences) + madeUpItems) / count - mean * mean;
    means.push(mean);
    variancesOfMeans.push(itemVariance / count);
  }
  const center = meanOf(means);
  const halfWidth = (Z_95 * Math.sqrt(sumOf(variancesOfMeans))) / suites.length;
  return [Math.max(-1, center - halfWidth), Math.min(1, center + halfWidth)];
}
