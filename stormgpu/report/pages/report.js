const nth = (tenant) => Math.min(Math.max(0, data.tenants.indexOf(tenant)), COLOURS.length - 1);
const styled = (index) => ({ colour: COLOURS[index % COLOURS.length], dash: DASHES[index % DASHES.length] });
// A recording is drawn in Unix time, so that its marks fall on whole minutes.
const when = (t) => t + (data.origin ?? 0);
const times = data.t.map(when);
const CLOCK_STEPS = [2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
const utc = (t) => new Date(t * 1000).toISOString().replace("T", " ");
// From no GPU held to all, in even steps of lightness.
const HEAT = [[0, 34, 78], [124, 123, 120], [254, 232, 56]];

function stacked(levels) {
  return Object.entries(levels).sort(([a], [b]) => nth(a) - nth(b))
    .map(([name, y]) => ({ name, x: times, y, colour: COLOURS[nth(name)], filled: true }));
}

function panels() {
  // A quota means nothing against a stack, so it has a panel of its own.
  const limits = Object.entries(data.quotas).flatMap(([name, y]) => [
    { name, x: times, y: data.allocated[name] ?? y.map(() => 0), colour: COLOURS[nth(name)] },
    { name: `quota of ${name}`, x: times, y, colour: COLOURS[nth(name)], dash: DASHES[1] },
  ]);
  const capacity = data.capacity ? [{ name: "capacity", x: times, y: data.capacity, colour: "currentColor" }] : [];
  return [
    { title: "GPUs allocated, by tenant", series: [...stacked(data.allocated), ...capacity] },
    { title: "GPUs allocated, against quota", series: limits },
    { title: "Jobs waiting, by tenant", series: stacked(data.waiting) },
    {
      title: "Jobs a second",
      series: Object.entries(data.rates.lines).map(([name, y], index) => ({ name, x: data.rates.t.map(when), y, ...styled(index) })),
    },
    {
      title: "Replicas",
      series: Object.entries(data.replicas).flatMap(([name, [wanted, running]], index) => [
        { name: `${name} running`, x: times, y: running, ...styled(index), dash: "" },
        { name: `${name} wanted`, x: times, y: wanted, ...styled(index), dash: DASHES[1] },
      ]),
    },
    {
      title: "Slowest probe, in seconds; a cross where one failed",
      series: data.probes.map((each, index) => ({ name: each.probe, x: each.t.map(when), y: each.seconds, crosses: each.failed, ...styled(index) })),
    },
    { title: "Share of each node's GPUs that is held; blank while it is down", heat: data.nodes.names.length },
    {
      title: "Mean GPU utilisation, in percent", yAxis: { range: [0, 102] },
      series: data.utilization.map((each, index) => ({ name: each.source, x: each.t.map(when), y: each.percent, ...styled(index) })),
    },
  ].filter((panel) => panel.heat || panel.series?.length);
}

function heatMap() {
  const { names, shares } = data.nodes, half = (times[1] - times[0] || 1) / 2;
  const colour = (share) => {
    const place = Math.min(share, 100) / 50, low = Math.min(Math.floor(place), 1);
    return `rgb(${HEAT[low].map((part, index) => Math.round(part + (place - low) * (HEAT[low + 1][index] - part)))})`;
  };
  const canvas = Object.assign(document.createElement("canvas"), { width: times.length, height: names.length });
  const pen = canvas.getContext("2d");
  shares.forEach((row, down) => row.forEach((share, across) => {
    if (share !== null) Object.assign(pen, { fillStyle: colour(share) }).fillRect(across, down, 1, 1);
  }));
  return {
    height: Math.min(380, 60 + 12 * names.length),
    yAxis: { names, range: [-0.5, names.length - 0.5] },
    legend: [100, 50, 0].map((share) => ({ name: `${share}%`, colour: colour(share), filled: true })),
    paint: (area, x, y) => add(area, "image", {
      href: canvas.toDataURL(), preserveAspectRatio: "none", x: x(times[0] - half),
      width: x(times.at(-1) + half) - x(times[0] - half), height: y(names.length - 0.5),
    }),
    values: (t, row) => {
      const share = shares[Math.round(row)]?.[nearest(times, t)];
      return share === undefined ? [] : [`${names[Math.round(row)]}: ${share === null ? "down" : `${share}% held`}`];
    },
  };
}

function timeline(parent, state, change) {
  const range = state.range ?? [when(data.range[0]), Math.max(when(data.range[1]), when(data.range[0]) + 1)], span = range[1] - range[0];
  const clock = { steps: CLOCK_STEPS, text: (t) => utc(t).slice(...span > 86400 ? [5, 16] : [11, span > 10 ? 19 : 23]) };
  const unit = data.origin === null ? "seconds" : `UTC, from ${utc(range[0]).slice(0, 10)}`;
  const stretches = [["fault", data.faults], ["gap", data.gaps]].flatMap(([kind, all]) =>
    all.map((each, index) => ({ kind, name: each.name, from: when(each.from_s), to: when(each.to_s), line: all.length <= 12 && 1 + index % 2 })));
  panels().forEach((panel, index, all) => {
    const plot = panel.heat ? heatMap() : lines(switchable(panel.series, state, change));
    const values = plot.values ?? ((t) => plot.shown.flatMap((each) => {
      const value = each.y[nearest(each.x, t)] ?? null;
      return value === null ? [] : [`${each.name}: ${rounded(value)}`];
    }));
    chart(parent, {
      height: 150, ...plot, ...panel,
      xAxis: { range, ...(data.origin !== null && clock), title: index === all.length - 1 && unit },
      paint: (area, x, y) => {
        plot.paint(area, x, y);
        for (const each of stretches.filter((one) => one.to >= range[0] && one.from <= range[1])) {
          const from = Math.max(x(each.from), 0);
          add(area, "rect", { class: each.kind, x: from, width: Math.max(x(each.to) - from, 1), height: "100%" });
          if (!index && each.line) add(area, "text", { class: each.kind, x: from + 3, y: 14 * (each.line + (each.kind === "gap" ? 2 : 0)) + 6 }, each.name);
        }
      },
      tell: (t, y) => [
        data.origin === null ? `${t.toFixed(1)} s` : utc(t).slice(0, 19),
        ...stretches.filter((each) => each.from <= t && t <= each.to).slice(0, 5).map((each) => each.name),
        ...values(t, y),
      ],
      zoom: (picked) => change({ range: picked }),
    });
  });
}

function waits(parent, state, change) {
  const plot = lines(switchable(data.waits.map((each) => ({
    name: each.name + (each.unended ? ` (${each.unended} never started)` : ""),
    x: each.seconds, y: each.percent, steps: true, ...styled(nth(each.name)),
  })), state, change));
  const longest = Math.max(0, ...data.waits.map((each) => each.seconds.at(-1)));
  chart(parent, {
    ...plot, height: 230,
    xAxis: { range: state.range ?? [0, 1.02 * longest || 1], title: "wait, in seconds" },
    yAxis: { range: [0, 102], text: (value) => `${value}%` },
    tell: (t) => [`within ${t.toFixed(2)} s`, ...plot.shown.map((each) => `${each.name}: ${each.y[each.x.findLastIndex((s) => s <= t)] ?? 0}%`)],
    zoom: (picked) => change({ range: picked }),
  });
}

const CAUSES = {
  quota: COLOURS[0], capacity: COLOURS[1], fragmentation: COLOURS[2], "job ahead": COLOURS[3], "admission check": COLOURS[4],
  fault: COLOURS[5], "taint or selector": COLOURS[6], backoff: "#6b4c9a", suspension: "#7a5230", "start-up": "#b7c4cf", unknown: COLOURS[7],
};

function causes(parent) {
  const rows = data.causes, whole = (value) => Math.round(value).toLocaleString("en");
  const parts = Object.entries(CAUSES).map(([name, colour]) => ({ name, colour, filled: true, values: rows.map((row) => row.shares[name] ?? 0) }))
    .filter((part) => part.values.some(Boolean));
  const sampled = rows.some((row) => row.sample < row.jobs) ? ", estimated from a sample" : "";
  bars(parent, {
    title: "Where each tenant's waiting went", parts, unit: "%", height: Math.max(22 * rows.length, 18 * parts.length),
    names: rows.map((row) => `${row.name} (${whole(row.seconds)} s)`),
    about: (row) => [`from ${whole(rows[row].sample)} of its ${whole(rows[row].jobs)} jobs that waited`],
    xAxis: { text: (value) => `${value}%`, title: `share of the waiting of jobs that waited 2 s or more${sampled}` },
  });
}

function recoveries(parent) {
  const rows = data.recoveries, names = rows.map((row) => row.job ? `${row.job} (${row.fault})` : row.fault);
  const rest = (row) => row.recovery_s - row.detection_s - row.eviction_s;
  const parts = Object.entries({
    detection: (row) => row.detection_s,
    eviction: (row) => row.eviction_s,
    rescheduling: (row) => row.job && row.recovered_s !== null ? rest(row) : 0,
    failover: (row) => !row.job && row.recovered_s !== null ? row.recovery_s : 0,
    "not recovered": (row) => row.recovered_s === null ? rest(row) : 0,
  }).map(([name, part], index) => ({
    name, values: rows.map((row) => Math.max(part(row), 0)), colour: COLOURS[[0, 1, 2, 3, 5][index]], filled: true,
  })).filter((part) => part.values.some(Boolean));
  bars(parent, { names, parts, unit: " s", xAxis: { title: "seconds from the fault, for the slowest to recover" } });
}

drawn("timeline", timeline);
drawn("waits", waits);
if (data.causes.length) drawn("causes", causes);
if (data.recoveries.length) drawn("recoveries", recoveries);
