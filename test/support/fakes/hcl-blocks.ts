const token = /#.*|"(?:[^"\\]|\\.)*"|[\w.-]+|\S/g;

/**
 * Reads the little HCL that the fake runner knows: blocks, literals, lists, objects and references, also within
 * strings. An expression comes as `{ references, valueWith(lookUp) }`.
 */
export function readBody(text) {
  const tokens = (text.match(token) ?? []).filter((word) => !word.startsWith("#"));
  const take = () => tokens.shift() ?? cannotRead("the end");
  const cannotRead = (what) => {
    throw new Error(`The fake runner cannot read ${what} in:\n${text}`);
  };

  function body(end?) {
    const found = { attributes: {}, blocks: [] };
    while (tokens[0] !== end) {
      const name = take();
      if (name === ",") continue;
      if (tokens[0] === "=") {
        take();
        found.attributes[name] = expression();
        continue;
      }
      const labels = [];
      for (let next = take(); next !== "{"; next = take())
        labels.push(next[0] === '"' ? JSON.parse(next) : cannotRead(next));
      found.blocks.push({ type: name, labels, ...body("}") });
    }
    tokens.shift();
    return found;
  }

  function list() {
    const items = [];
    while (tokens[0] !== "]") {
      items.push(expression());
      if (tokens[0] === ",") take();
    }
    take();
    return joined(items, (values) => values);
  }

  function expression() {
    const word = take();
    if (word === "[") return list();
    if (word === "{") {
      const { attributes } = body("}");
      const names = Object.keys(attributes);
      return joined(Object.values(attributes), (values) => Object.fromEntries(names.map((it, at) => [it, values[at]])));
    }
    if (word.startsWith('"')) {
      const parts = JSON.parse(word).split(/\$\{(.*?)\}/);
      return joined(
        parts.map((part, index) => (index % 2 ? reference(part) : literal(part))),
        (values) => values.join(""),
      );
    }
    if (/^(-?\d|true$|false$|null$)/.test(word)) return literal(JSON.parse(word));
    return word.includes(".") ? reference(word) : cannotRead(word);
  }

  return body();
}

const literal = (value) => ({ references: [], valueWith: () => value });
const reference = (name) => ({ references: [name], valueWith: (lookUp) => lookUp(name) });
const joined = (parts, join) => ({
  references: parts.flatMap(({ references }) => references),
  valueWith: (lookUp) => join(parts.map((part) => part.valueWith(lookUp))),
});
