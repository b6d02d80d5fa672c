// "3 min ago" and "in 2 h", by the hub's clock, which this device's may not match.

const MINUTE = 60_000;
let ahead = Number(document.body.dataset.now) - Date.now();

function inWords(moment) {
  const gap = moment - (Date.now() + ahead);
  const minutes = (gap > 0 ? Math.round : Math.floor)(Math.abs(gap) / MINUTE);
  if (minutes < 1) return gap > 1000 ? "in under a minute" : "just now";
  const hours = Math.round(minutes / 60);
  const amount =
    minutes < 60 ? `${minutes} min` : hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} days`;
  return gap > 0 ? `in ${amount}` : `${amount} ago`;
}

export function tellTimes(within = document) {
  for (const time of within.querySelectorAll("time[data-relative]")) {
    const words = inWords(Date.parse(time.dateTime));
    if (time.textContent !== words) time.textContent = words;
  }
}

export function setClock(now) {
  ahead = now - Date.now();
  tellTimes();
}
