// Words risks and differences by the rules of sections/clinician/frequencies.py.
const filled = (message, values) => message.replace(/\{(\w+)\}/g, (mark, name) => values[name] ?? mark);
const inThousands = (whole, messages) => whole.replace(/\B(?=(\d{3})+$)/g, messages.thousands);

function scaleOf(outOf, messages) {
  const people = (risk) => Math.floor(risk * outOf + 0.5);

  function written(size) {
    const [whole, tenths] = size.toFixed(1).split(".");
    return inThousands(whole, messages) + (tenths === "0" ? "" : messages.point + tenths);
  }

  function rounded(share, finely) {
    const size = Math.abs(share) * outOf;
    const tenths = Math.floor(10 * size + 0.5) / 10;
    if (!finely && size >= 0.95 && size < outOf - 0.5) return Math.sign(share) * Math.floor(size + 0.5);
    return Math.sign(share) * (tenths > 0 && tenths < outOf ? tenths : size);
  }

  function amount(count) {
    const size = Math.abs(count);
    return size < 0.1 ? `<${written(0.1)}` : size > outOf - 0.05 ? `>${written(outOf - 0.1)}` : written(size);
  }

  function ends(shown, low, high) {
    let [first, last] = [low, high].map((x) => rounded(x, people(low) === people(high)));
    if (first === last) [first, last] = [Math.floor(low * 10 * outOf) / 10, Math.ceil(high * 10 * outOf) / 10];
    return [Math.min(first, shown), Math.max(last, shown)].map(amount);
  }

  return {
    // One stays unmarked however high the risk.
    marked: (risk) => Math.min(people(risk), outOf - 1),
    risk(risk) {
      const beyond = { 0: messages.none, [outOf]: messages.all }[people(risk)];
      return filled(beyond ? messages.beyond : messages.about, { count: beyond ?? written(people(risk)) });
    },
    range([risk, ...limits]) {
      if (Number.isNaN(limits[0])) return messages.no_range;
      const [low, high] = ends(rounded(risk), ...limits);
      return filled(low === high ? messages.tight_range : messages.range, { low, high });
    },
    difference(risk, reference, [exact, low, high], isUnclear, sides) {
      let gap = people(risk) - people(reference);
      const isBeyond = [risk, reference].some((each) => people(each) % outOf === 0);
      if (Math.abs(exact) * outOf < 0.95 || !gap || isBeyond) gap = rounded(exact);
      const [way, crosses] = [exact > 0 ? "more" : "fewer", low < 0 && high > 0];
      const values = { ...sides, size: amount(gap) };
      if (Number.isNaN(low)) return filled(messages[`bare_${way}`], values);
      const [first, last] = high > 0 ? ends(gap, low, high) : ends(gap, low, high).reverse();
      const form = `${crosses ? "crosses" : high > 0 ? "more" : "fewer"}_${first === last ? "first" : "last"}`;
      const kind = crosses ? "unclear" : isUnclear ? "borderline" : "clear";
      return filled(messages[`${kind}_${way}`], { ...values, limits: filled(messages[form], { first, last }) });
    },
  };
}
