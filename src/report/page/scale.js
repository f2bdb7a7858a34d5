/* Axes. A scale gives `place(value)`, from 0 to 1, and `ticks(room)`, about that many. */

function linearScale(values, axis) {
  let [low, high] = [least(values), most(values)];
  const size = Math.max(Math.abs(low), Math.abs(high));
  /* Halves, because the whole range may overflow. */
  let half = high / 2 - low / 2;
  const isFlat = !(half > Math.max(size * 1e-15, 1e-300));
  const margin = !isFlat
    ? half * (axis.margin ?? 0.08)
    : axis.whole || size < 1e-290
      ? 1
      : size / 20;
  low = axis.fromZero ? 0 : Math.max(low - margin, -Number.MAX_VALUE);
  high = Math.min(high + margin, Number.MAX_VALUE);
  half = high / 2 - low / 2;
  return {
    place: (value) => (value / 2 - low / 2) / half,
    ticks(room) {
      const rough = Math.max(half / (room / 2), axis.whole ? 1 : 0);
      const power = Number(`1e${Math.floor(Math.log10(rough))}`);
      const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.85);
      const digits = digitsFor(Math.max(-low, high), step);
      const label = digits <= 3 && axis.format ? axis.format : (value) => number(value, digits);
      const ticks = upTo(2 * room)
        .map((i) => (Math.ceil(low / step) + i) * step)
        .filter((value, i, all) => value <= high && value !== all[i - 1])
        .map((value) => ({ value, label: label(value) }));
      /* One tick alone gives no scale. */
      return ticks.length < 2 && room < 6 ? this.ticks(room + 1) : ticks;
    },
  };
}

/* For values of one sign. Zero gets a place of its own, beyond the smallest. */
function logScale(values, axis) {
  const sign = most(values) > 0 ? 1 : -1;
  const powers = values.map((value) => Math.log10(sign * value));
  const [first, last] = [least(powers), most(powers)];
  const span = last - first || 1;
  const zero = values.includes(0) ? first - 0.14 * span : first;
  const [low, high] = [zero - 0.04 * span, last + 0.04 * span];
  const label = axis.format ?? ((value) => number(value, 3));
  return {
    isLog: true,
    place(value) {
      const share = ((value ? Math.log10(sign * value) : zero) - low) / (high - low);
      return sign > 0 ? share : 1 - share;
    },
    ticks(room) {
      const stride = Math.ceil(span / room);
      const factors = 3 * span <= room ? [1, 2, 5] : 2 * span <= room ? [1, 3] : [1];
      const start = Math.floor(first / stride) * stride;
      const sizes = upTo(room + 3)
        .flatMap((i) => factors.map((factor) => Number(`${factor}e${start + i * stride}`)))
        .filter((size) => Math.log10(size) >= first - 0.02 * span && Math.log10(size) <= high);
      const ticks = sizes.map((size) => ({ value: sign * size, label: label(sign * size) }));
      return zero < first ? [{ value: 0, label: "0" }, ...ticks] : ticks;
    },
  };
}

/* An axis is logarithmic if its values have one sign and span more than the factor `axis.logFrom`.
 * With `axis.at`, those are its ticks. */
function scaleFor(values, axis) {
  const sizes = values.filter(Boolean).map(Math.abs);
  const isLog =
    (least(values) >= 0 || most(values) <= 0) && most(sizes) / least(sizes) > axis.logFrom;
  const scale = (isLog ? logScale : linearScale)(values, axis);
  if (!axis.at) return scale;
  const ticks = (room) => {
    let last = -1;
    const hasRoom = (value) =>
      scale.place(value) - last >= 0.6 / room && ((last = scale.place(value)), true);
    return axis.at.filter(hasRoom).map((value) => ({ value, label: whole(value) }));
  };
  return { place: scale.place, ticks };
}
