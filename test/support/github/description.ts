// Holds the stand-in to GitHub's own description of its API. That is large, so .ci/run fetches it and names the file in
// GITHUB_API_DESCRIPTION.

import { readFileSync } from "node:fs";

const file = process.env.GITHUB_API_DESCRIPTION;
export const description = file && JSON.parse(readFileSync(file, "utf8"));

const resolve = (node) =>
  node?.$ref
    ? resolve(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], description),
      )
    : node;
const schemaOf = (message) => resolve(resolve(message)?.content?.["application/json"]?.schema);
const typeOf = (value) => (Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value);

/** Each field must be declared, with that type. Only a request must be complete. */
function compare(value, given, where, isRequest) {
  const schema = resolve(given);
  if (!schema) return [`${where} is not declared`];
  if (value === null) return schema.nullable ? [] : [`${where} cannot be null`];
  if (typeOf(value) !== schema.type) return [`${where} must be of type ${schema.type}`];
  if (schema.enum && !schema.enum.includes(value)) return [`${where} cannot be ${value}`];
  if (schema.type === "array") return value.flatMap((item) => compare(item, schema.items, `${where}[]`, isRequest));
  if (schema.type !== "object") return [];
  const lacking = isRequest ? (schema.required ?? []).filter((key) => !(key in value)) : [];
  return [
    ...lacking.map((key) => `${where}.${key} is required`),
    ...Object.entries(value).flatMap(([key, inner]) =>
      compare(inner, schema.properties?.[key], `${where}.${key}`, isRequest),
    ),
  ];
}

export function findDepartures({ method, path, query, fields, status, body }) {
  const where = `${method} ${path}`;
  const operation = description.paths[path]?.[method.toLowerCase()];
  if (!operation?.responses[status]) return [`${where} never answers ${status}`];
  const names = operation.parameters.map((parameter) => resolve(parameter).name);
  return [
    ...query.filter((name) => !names.includes(name)).map((name) => `${where} takes no ${name}`),
    ...(fields ? compare(fields, schemaOf(operation.requestBody), `${where} request`, true) : []),
    ...(body ? compare(body, schemaOf(operation.responses[status]), `${where} reply`, false) : []),
  ];
}

/** The least that GitHub may answer: only what is required, with null wherever that is allowed, and one item in a list. */
export function buildLeastReply(path) {
  function build(given) {
    const { nullable, type, required = [], properties, items, enum: choices } = resolve(given);
    if (nullable) return null;
    if (type === "object") return Object.fromEntries(required.map((key) => [key, build(properties[key] ?? {})]));
    return type === "array"
      ? [build(items)]
      : (choices?.[0] ?? { string: "x", integer: 1, number: 1, boolean: false }[type] ?? null);
  }
  return build(schemaOf(description.paths[`/repos/{owner}/{repo}${path}`].get.responses[200]));
}
