const stored = JSON.parse(document.getElementById("result").textContent);
const credit = stored.version && html("footer", `Computed by Starling ${stored.version}.`);
const pageOf = !stored.best ? benchPage : stored.each ? eachPage : runPage;
document.body.append(html("main", pageOf(stored), credit));
