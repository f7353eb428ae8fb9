// Asking the server, which knows the rules. A saved review has no server, and brings its answers with it.
export const FACTS = JSON.parse(document.querySelector("#facts").textContent);
export const IS_LIVE = "choices" in FACTS;
const UNREACHABLE = "the server does not answer; start mnk-play --web again, and reload this page";
const MOST_KEPT = 200;

export async function ask(name, link, signal) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(link), signal };
  const answer = await fetch(`/api/${name}`, request)
    .then((response) => response.json())
    .catch(() => ({ error: UNREACHABLE }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

const kept = new Map(); // answers, by their question
const keyOf = (name, link) => JSON.stringify([name, link]);

export function keep(name, link, answer) {
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  kept.set(keyOf(name, link), answer);
  return answer;
}

// The last answer to a question, if there has been one.
export const known = (name, link) => (IS_LIVE ? kept.get(keyOf(name, link)) : FACTS[name]);

export const askOnce = async (name, link) => known(name, link) ?? keep(name, link, await ask(name, link));

const watched = {}; // by name: the question that is being asked

// Ask until the answer is done. Another link of the same name, or none, calls that off.
export async function watch(name, link, onAnswer, onError) {
  const key = link && keyOf(name, link);
  if (!IS_LIVE || watched[name]?.key === key) return;
  watched[name]?.controller.abort();
  const { signal } = (watched[name] = { key, controller: new AbortController() }).controller;
  try {
    let isDone = !link || known(name, link)?.is_done;
    while (!isDone) {
      const answer = await ask(name, link, signal);
      isDone = answer.is_done ?? true;
      if (!signal.aborted) onAnswer(answer);
    }
  } catch (error) {
    if (!signal.aborted) onError(error);
  }
}
