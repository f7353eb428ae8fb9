export const $ = (selector) => document.querySelector(selector);

export function say(place, text, isError = false) {
  const sentence = isError ? `${text.replace(/\.$/, "")}.` : text;
  place.textContent = sentence.charAt(0).toUpperCase() + sentence.slice(1);
  place.classList.toggle("error", isError);
}

// A function that calls `work` only if it is given other facts than the last time.
export function whenChanged(work) {
  let last;
  return (...facts) => {
    const key = JSON.stringify(facts);
    if (key !== last) work(...facts);
    last = key;
  };
}

// Where the pointer is, in the picture's own units.
export const pointIn = (svg, { clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
