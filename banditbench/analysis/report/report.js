// Shows what explorer.py computed. Users' text goes only into textContent, or through `escaped` to Plotly.

const COLOURS = ["#3b7ddd", "#e0620d", "#1f9e63", "#d6336c", "#9467d8", "#12a3b4", "#b08900", "#8a8a8a", "#a9653f", "#7fa60f"];
const DASHES = ["none", "9px,4px", "2px,3px", "10px,3px,2px,3px", "5px,5px", "15px,4px"];
const MOST_SCENARIOS = 12, MOST_POLICIES = COLOURS.length * DASHES.length;
const FIRST_SCENARIOS = 2, FIRST_POLICIES = 8;
const [TOO_FEW, TIE, FIRST, SECOND] = "1234"; // the digits of `Outcome`

const byId = (id) => document.getElementById(id);
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const whole = (number) => number.toLocaleString("en-US");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function tableRow(tag, texts, numbersFrom, numbersTo = texts.length) {
  const kind = (i) => (i >= numbersFrom && i < numbersTo ? "number" : "words");
  return element("tr", {}, ...texts.map((text, i) => element(tag, { className: kind(i) }, text)));
}

function unpacked(id) {
  const text = atob(byId(id).textContent), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function save(name, text) {
  const link = element("a", { download: name, href: URL.createObjectURL(new Blob([text])) });
  link.click();
}

// Printing shows the folded parts too.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open])")];
  for (const each of folded) each.open = true;
  addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)), { once: true });
});
for (const link of document.querySelectorAll(".as-shown")) link.href = link.closest("figure").querySelector("img").src;

const data = JSON.parse(await unpacked("data"));
for (const button of document.querySelectorAll("[data-download]")) {
  button.onclick = () => save(button.dataset.download, data.downloads[button.dataset.download]);
}

// Comparing two policies

function compare() {
  const [a, b] = [byId("first"), byId("second")].map((each) => Number(each.value));
  byId("contrast").replaceChildren();
  if (a === b) return (byId("tally").textContent = "Choose two different policies.");
  const { outcomes, numbers } = data.contrasts[Math.min(a, b)][Math.abs(a - b) - 1];
  const [earlier, later] = a < b ? "AB" : "BA"; // each contrast is stored one way round
  const words = { [TOO_FEW]: "too few runs", [TIE]: "tie", [FIRST]: earlier, [SECOND]: later };
  const verdicts = [...outcomes].map((digit) => words[digit] ?? "");
  const count = (word) => whole(verdicts.filter((each) => each === word).length);
  byId("tally").textContent =
    `By mean ${data.metric}, A = ${data.policies[a]} is better in ${count("A")} of ${whole(verdicts.length)} scenarios, ` +
    `and B = ${data.policies[b]} in ${count("B")}. They tie in ${count("tie")}` +
    (verdicts.includes(words[TOO_FEW]) ? `, and ${count(words[TOO_FEW])} have too few runs to tell.` : ".") +
    (numbers ? "" : " With so many pairs, `banditbench results compare` has the differences.");
  const titles = ["scenario", "better", "A", "B", ...(numbers ? [`${earlier} − ${later}`, `${earlier} ÷ ${later}`] : [])];
  const rows = data.scenarios.flatMap((name, i) => {
    const means = [data.means[i][a], data.means[i][b]], rest = numbers ? (numbers[i] ?? ["", ""]) : [];
    return means.some(Boolean) ? [tableRow("td", [name, verdicts[i], ...means, ...rest], 2)] : [];
  });
  byId("contrast").append(element("thead", {}, tableRow("th", titles, 2)), element("tbody", {}, ...rows));
}

for (const [place, select] of [byId("first"), byId("second")].entries()) {
  select.append(...data.policies.map((name, j) => element("option", { value: j }, name)));
  select.value = data.bestFirst[place] ?? 0;
  select.onchange = compare;
}
compare();

// Choosing curves

/** Fills a fieldset with a box for each name. Returns a function that gives the numbers of those that are ticked. */
function chooser(fieldset, names, ticked, most) {
  const boxes = names.map((_, i) => element("input", { type: "checkbox", checked: ticked.includes(i) }));
  const labels = names.map((name, i) => element("label", {}, boxes[i], " ", name));
  const chosen = () => boxes.flatMap((box, i) => (box.checked ? [i] : []));
  const tick = (wanted) => {
    boxes.forEach((box, i) => (box.checked = wanted.includes(i)));
    fieldset.dispatchEvent(new Event("change"));
  };
  const limit = () => {
    const count = chosen().length, isFull = count >= most && names.length > most;
    for (const box of boxes) box.disabled = isFull && !box.checked;
    fieldset.querySelector(".count").textContent = `${count} of ${whole(names.length)}${isFull ? ", the most at a time" : ""}`;
  };
  const search = fieldset.querySelector("[type=search]");
  fieldset.querySelector(".choices").append(...labels);
  search.oninput = () => labels.forEach((label, i) => (label.hidden = !names[i].toLowerCase().includes(search.value.toLowerCase())));
  search.onchange = (event) => event.stopPropagation();
  fieldset.querySelector(".all").onclick = () => tick(labels.flatMap((label, i) => (label.hidden ? [] : [i])).slice(0, most));
  fieldset.querySelector(".none").onclick = () => tick([]);
  fieldset.onchange = () => (limit(), drawAll());
  limit();
  return chosen;
}

const played = data.curves.flatMap((each, i) => (each.rounds.length ? [i] : []));
const firstScenarios = played.slice(0, FIRST_SCENARIOS);
const firstPolicies = data.bestFirst.filter((j) => firstScenarios.some((i) => j in data.curves[i].policies));
const chosenScenarios = chooser(byId("scenarios"), data.scenarios, firstScenarios, MOST_SCENARIOS);
const chosenPolicies = chooser(byId("policies"), data.policies, firstPolicies.slice(0, FIRST_POLICIES), MOST_POLICIES);

// Drawing them

const slots = new Map(); // a policy keeps its look for as long as it is on show

function assignLooks(policies) {
  for (const j of slots.keys()) if (!policies.includes(j)) slots.delete(j);
  for (const j of data.bestFirst.filter((each) => policies.includes(each) && !slots.has(each))) {
    let slot = 0;
    while ([...slots.values()].includes(slot)) slot++;
    slots.set(j, slot);
  }
}

/** Neighbours differ in both colour and dashes, so that curves which coincide both show. */
function lookOf(j) {
  const slot = slots.get(j), colour = slot % COLOURS.length, turn = Math.floor(slot / COLOURS.length);
  return { color: COLOURS[colour], dash: DASHES[(colour + turn) % DASHES.length], width: 2 };
}

function swatch(j) {
  const { color, dash } = lookOf(j), holder = element("span");
  holder.innerHTML = `<svg width="40" height="10" aria-hidden="true"><path d="M0 5H40" stroke="${color}" stroke-width="2.5" stroke-dasharray="${dash}"/></svg>`;
  return holder;
}

function figureOf(i, policies) {
  const { rounds, policies: curves } = data.curves[i];
  const bands = policies.filter((j) => curves[j].low[0] !== null).map((j) => ({
    x: [...rounds, ...rounds.toReversed()],
    y: [...curves[j].high, ...curves[j].low.toReversed()],
    fill: "toself", fillcolor: `${lookOf(j).color}2e`, mode: "none", hoverinfo: "skip", showlegend: false,
  }));
  const lines = policies.map((j) => ({
    x: rounds, y: curves[j].mean, name: escaped(data.policies[j]),
    text: curves[j].text.map((value, k) => `${escaped(data.policies[j])}<br>${value}, in round ${whole(rounds[k])}`),
    hoverinfo: "text", mode: rounds.length > 1 ? "lines" : "markers", marker: { color: lookOf(j).color },
    line: { ...lookOf(j), dash: lookOf(j).dash.replace("none", "solid") },
  }));
  const axis = (title, box) => ({
    title: { text: title, standoff: 8 }, type: box.checked ? "log" : "linear", automargin: true, exponentformat: "SI",
    separatethousands: true, minexponent: 4, zeroline: false, fixedrange: true, nticks: 6,
  });
  const layout = {
    xaxis: axis("round", byId("log-x")), yaxis: axis("mean regret", byId("log-y")), showlegend: false, hovermode: "closest", hoverdistance: -1,
    margin: { l: 10, r: 20, t: 10, b: 10 }, paper_bgcolor: "#0000", plot_bgcolor: "#0000", font: { family: "sans-serif", size: 12 },
  };
  return { data: [...bands, ...lines], layout };
}

/** The table under a chart is its legend, and reads it out for those who cannot point at it. */
function readOut(section) {
  const { rounds, policies: curves } = data.curves[section.scenario];
  const k = Math.ceil((byId("moment").value * rounds.length) / 100) - 1;
  const rows = section.policies.map((j) => tableRow("td", [swatch(j), data.policies[j], curves[j].text[k]], 2));
  for (const row of rows) row.firstChild.className = "";
  const header = tableRow("th", ["", "policy", `in round ${whole(rounds[k])}`], 2);
  header.firstChild.className = "";
  section.querySelector("table").replaceChildren(element("thead", {}, header), element("tbody", {}, ...rows));
}

function saveChart(i, policies) {
  const { data: traces, layout } = figureOf(i, policies);
  const forPaper = { ...layout, showlegend: true, legend: { orientation: "h", y: -0.25 }, paper_bgcolor: "#fff" };
  const size = { width: 480, height: 340 + 20 * policies.length };
  Plotly.toImage({ data: traces, layout: forPaper }, { format: "svg", imageDataOnly: true, ...size })
    .then((svg) => save("regret.svg", svg));
}

function drawAll() {
  if (!window.Plotly) return; // it is drawn once that has loaded
  const scenarios = chosenScenarios(), chosen = chosenPolicies();
  assignLooks(chosen);
  for (const chart of document.querySelectorAll(".chart")) Plotly.purge(chart);
  byId("on-show").textContent = `Showing ${chosen.length} of ${data.policies.length} policies in ${scenarios.length} of ` +
    `${whole(data.scenarios.length)} scenarios. Bands are 95% intervals.`;
  const sections = scenarios.map((i) => {
    const policies = data.bestFirst.filter((j) => chosen.includes(j) && j in data.curves[i].policies);
    const section = element("section", { scenario: i, policies }, element("h3", {}, data.scenarios[i]));
    if (!policies.length) return section.append(element("p", {}, "None of these policies has a result here.")), section;
    const chart = element("div", { className: "chart", role: "img", ariaLabel: `Regret by round in ${data.scenarios[i]}; its values follow` });
    const button = element("button", { type: "button", onclick: () => saveChart(i, policies) }, "Save as SVG");
    section.append(chart, element("table"), element("p", { className: "controls" }, button));
    return section;
  });
  byId("charts").replaceChildren(...sections);
  for (const section of sections.filter((each) => each.policies.length)) {
    Plotly.newPlot(section.querySelector(".chart"), { ...figureOf(section.scenario, section.policies), config: { displayModeBar: false, responsive: true } });
    readOut(section);
  }
}

byId("log-x").onchange = byId("log-y").onchange = drawAll;
byId("moment").oninput = () => [...byId("charts").children].filter((each) => each.policies.length).forEach(readOut);
document.head.append(element("script", { textContent: await unpacked("library") }));
drawAll();
document.body.dataset.ready = "";
