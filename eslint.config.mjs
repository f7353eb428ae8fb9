// For the pages' scripts. .ci/run has the command.
const browser = `AbortController Blob CSS DOMPoint FileReader FormData ResizeObserver URL URLSearchParams
  addEventListener document fetch history location matchMedia navigator setTimeout`;
const rules = `eqeqeq no-const-assign no-dupe-keys no-import-assign no-shadow no-undef no-unreachable no-unused-vars
  no-var prefer-const`;
const each = (words, value) => Object.fromEntries(words.split(/\s+/).map((word) => [word, value]));

export default [{ languageOptions: { globals: each(browser, "readonly") }, rules: each(rules, "error") }];
