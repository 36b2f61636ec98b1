const when = (t) => data.origin === null ? t : new Date((data.origin + t) * 1000).toISOString().slice(0, -1);
const nth = (tenant) => Math.min(Math.max(0, data.tenants.indexOf(tenant)), COLOURS.length - 1);
const times = data.t.map(when);

function stacked(levels, group) {
  return Object.entries(levels).sort(([a], [b]) => nth(a) - nth(b)).map(([tenant, y]) => ({
    x: times, y, name: plain(tenant), stackgroup: group, line: { width: 0.5, color: COLOURS[nth(tenant)] },
    fillcolor: COLOURS[nth(tenant)] + "bb",
  }));
}

function panels() {
  const line = (x, y, name, color, dash) => ({ x, y, name, mode: "lines", line: { color, dash, width: 2 } });
  // A quota means nothing against a stack, so it has a panel of its own.
  const limits = Object.entries(data.quotas).flatMap(([tenant, y]) => [
    line(times, data.allocated[tenant] ?? y.map(() => 0), plain(tenant), COLOURS[nth(tenant)], "solid"),
    line(times, y, `quota of ${plain(tenant)}`, COLOURS[nth(tenant)], "dash"),
  ]);
  const capacity = data.capacity ? [line(times, data.capacity, "capacity", ink("--ink"), "solid")] : [];
  const heat = {
    type: "heatmap", x: times, y: data.nodes.names.map(plain), z: data.nodes.shares, zmin: 0, zmax: 100,
    colorscale: "Cividis", hoverongaps: false, hovertemplate: "%{y}: %{z}% held<extra></extra>",
  };
  return [
    { title: "GPUs allocated, by tenant", traces: [...stacked(data.allocated, "held"), ...capacity] },
    { title: "GPUs allocated, against quota", traces: limits },
    { title: "Jobs waiting, by tenant", traces: stacked(data.waiting, "waiting") },
    {
      title: "Jobs a second",
      traces: Object.entries(data.rates.lines).map(([name, y], index) =>
        line(data.rates.t.map(when), y, name, COLOURS[index], DASHES[index])),
    },
    {
      title: "Replicas",
      traces: Object.entries(data.replicas).flatMap(([name, [wanted, running]], index) => [
        line(times, running, `${name} running`, COLOURS[index], "solid"),
        line(times, wanted, `${name} wanted`, COLOURS[index], "dash"),
      ]),
    },
    {
      title: "Slowest probe, in seconds; a cross where one failed",
      traces: data.probes.map((each, index) => ({
        ...line(each.t.map(when), each.seconds, each.probe, COLOURS[index], DASHES[index]), mode: "lines+markers",
        marker: { symbol: "x", size: each.failed.map((failed) => failed ? 8 : 0) },
      })),
    },
    { title: "Share of each node's GPUs that is held; blank while it is down", traces: data.nodes.names.length ? [heat] : [], tall: true },
    {
      title: "Mean GPU utilisation, in percent", range: [0, 102],
      traces: data.utilization.map((each, index) =>
        line(each.t.map(when), each.percent, each.source, COLOURS[index], DASHES[index])),
    },
  ].filter((panel) => panel.traces.length);
}

function timeline() {
  const shown = panels(), GAP = 42;
  const heights = shown.map((panel) => panel.tall ? Math.min(380, 90 + 12 * data.nodes.names.length) : 170);
  const total = heights.reduce((sum, height) => sum + height + GAP, -GAP);
  const page = layout(total + 110), traces = [];
  Object.assign(page, { hovermode: "x unified", margin: { l: 60, r: 170, t: 60, b: 50 } });
  let top = 1;
  shown.forEach((panel, index) => {
    const n = index ? index + 1 : "", bottom = Math.max(0, top - heights[index] / total);
    const scale = panel.tall ? { type: "category", autorange: "reversed", showgrid: false } : { rangemode: "tozero", range: panel.range };
    page["yaxis" + n] = axis({ domain: [bottom, top], fixedrange: true, ...scale });
    page["legend" + n] = { x: 1.01, y: top, yanchor: "top", font: { size: 11 }, maxheight: heights[index] + GAP - 6, traceorder: "normal" };
    page.annotations.push(caption(panel.title, "", n));
    const colorbar = { y: top, yanchor: "top", len: top - bottom, x: 1.01, thickness: 12, ticksuffix: "%" };
    traces.push(...panel.traces.map((trace) => ({ ...trace, yaxis: "y" + n, legend: "legend" + n, ...(panel.tall && { colorbar }) })));
    page.xaxis = axis({ anchor: "y" + n, range: data.range.map(when), title: { text: data.origin === null ? "seconds" : "UTC" } });
    top = bottom - GAP / total;
  });
  for (const [stretches, fillcolor] of [[data.faults, "#d55e00"], [data.gaps, "#8a8f98"]]) {
    stretches.forEach((each, index) => {
      const from = Math.max(each.from_s, data.range[0]);
      page.shapes.push({
        type: "rect", xref: "x", yref: "paper", x0: when(from), x1: when(each.to_s), y0: 0, y1: 1, fillcolor,
        opacity: 0.18, line: { width: 1, color: fillcolor },
      });
      if (stretches.length <= 12) page.annotations.push({
        text: plain(each.name), x: when(from), xanchor: "left", yref: "paper", y: 1, yanchor: "bottom",
        yshift: 20 + 13 * (index % 2), showarrow: false, font: { size: 11, color: ink(stretches === data.gaps ? "--faint" : "--bad") },
      });
    });
  }
  draw("timeline", traces, page);
}

function waits() {
  const page = Object.assign(layout(300), { showlegend: true, margin: { l: 60, r: 170, t: 20, b: 50 } });
  page.xaxis = axis({ title: { text: "wait, in seconds" }, rangemode: "tozero" });
  page.yaxis = axis({ ticksuffix: "%", range: [0, 102] });
  draw("waits", data.waits.map((each) => ({
    x: each.seconds, y: each.percent, mode: "lines",
    name: plain(each.name) + (each.unended ? ` (${each.unended} never started)` : ""),
    line: { color: COLOURS[nth(each.name)], dash: DASHES[nth(each.name) % DASHES.length], shape: "hv" },
    hovertemplate: "%{y}% within %{x} s",
  })), page);
}

function recoveries() {
  const rows = data.recoveries, y = rows.map((row) => plain(row.job ? `${row.job} (${row.fault})` : row.fault));
  const rest = (row) => row.recovery_s - row.detection_s - row.eviction_s;
  const parts = {
    detection: (row) => row.detection_s,
    eviction: (row) => row.eviction_s,
    rescheduling: (row) => row.job && row.recovered_s !== null ? rest(row) : null,
    failover: (row) => !row.job && row.recovered_s !== null ? row.recovery_s : null,
    "not recovered": (row) => row.recovered_s === null ? rest(row) : null,
  };
  const page = Object.assign(layout(120 + 22 * rows.length), { barmode: "stack", showlegend: true });
  page.legend = { traceorder: "normal", orientation: "h", x: 0, y: 1, yanchor: "bottom" };
  page.xaxis = axis({ title: { text: "seconds from the fault, for the slowest to recover" } });
  page.yaxis = axis({ type: "category", autorange: "reversed" });
  draw("recoveries", Object.entries(parts).map(([name, part], index) => ({
    type: "bar", orientation: "h", name, y, x: rows.map(part), hovertemplate: "%{x:.1f} s",
    marker: { color: COLOURS[[0, 1, 2, 3, 5][index]], pattern: { shape: ["", "/", "", ".", "x"][index], fillmode: "overlay" } },
  })).filter((trace) => trace.x.some((value) => value)), page);
}

onTheme(() => {
  timeline();
  waits();
  if (data.recoveries.length) recoveries();
});
