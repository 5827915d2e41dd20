// Formats figures just as benchsite/render/figures.py does.

const UNKNOWN_FIGURE = "–";

/**
 * Return a number with a fixed number of decimals. As in Python, an exact half rounds to even.
 *
 * @param {number} number It is not negative.
 * @param {number} decimals
 */
function withDecimals(number, decimals) {
  const [whole, allDecimals] = number.toFixed(100).split(".");
  const keptDigits = `${whole}.${allDecimals.slice(0, decimals)}`;
  const isExactHalf = /^50*$/.test(allDecimals.slice(decimals));
  const endsInEvenDigit = /[02468]$/.test(keptDigits);
  return isExactHalf && endsInEvenDigit ? keptDigits : number.toFixed(decimals);
}

/**
 * Return a fraction as a percentage. Only an exact 0 or 1 is shown as 0.0% or 100.0%.
 *
 * @param {number} fraction
 */
function formatPercent(fraction) {
  const isBetween = fraction > FLOAT_TOLERANCE && fraction < 1 - FLOAT_TOLERANCE;
  const shown = isBetween ? Math.min(Math.max(fraction, 0.001), 0.999) : fraction;
  return `${withDecimals(Math.abs(shown) * 100, 1)}%`;
}

/**
 * Return a difference between two scores in percentage points, such as "+2.5" or "−0.03".
 *
 * @param {number} difference
 */
function formatPoints(difference) {
  if (Math.abs(difference) < FLOAT_TOLERANCE) return "0.0";
  const sign = difference > 0 ? "+" : "−";
  const size = Math.abs(difference) * 100;
  return sign + (size < 0.05 ? size.toPrecision(1) : withDecimals(size, 1));
}

/** @param {[number, number]} interval */
function formatInterval([low, high]) {
  return `${formatPoints(low)} to ${formatPoints(high)}`;
}

/** @param {number} p */
function formatP(p) {
  if (p < 0.001) return "< 0.001";
  return withDecimals(p, p < 0.1 ? 3 : 2);
}

/** @param {number} p */
function formatPStatement(p) {
  return p < 0.001 ? `p ${formatP(p)}` : `p = ${formatP(p)}`;
}

/**
 * Return an amount with its noun in the singular or the plural: "1 item", "1,200 items".
 *
 * @param {number} amount
 * @param {string} noun
 */
function formatCount(amount, noun) {
  return amount === 1 ? `1 ${noun}` : `${formatNumber(amount)} ${noun}s`;
}
