// Building elements. Text is only ever set as text: the page's policy forbids innerHTML.

// element("button.button.small", { onclick, title: "…", "aria-label": "…" }, "Text", child, [more])
// A name with a dash, and `role`, is an attribute, and any other a property. Null, undefined and
// false are left out of the children, and the first two out of the properties.
export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (value == null) continue;
    if (name.includes("-") || name === "role") made.setAttribute(name, value);
    else made[name] = value;
  }
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return parent;
}

// 65.4 is "1:05", and 3725 is "1:02:05".
export function formatTime(seconds) {
  const whole = Math.floor(seconds + 0.001);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const twoDigits = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(whole % 60)}`;
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

// The server's errors are written for a terminal: "the cause; the remedy".
export function asSentence(message) {
  return message.charAt(0).toUpperCase() + message.slice(1) + (/[.!?]$/.test(message) ? "" : ".");
}
