// Two chats find each other, ask and answer: one over HTTP, one over stdio.
// Usage: node client.mjs URL ASKER_TOKEN HELPER_TOKEN STDIO_PROGRAM
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, askerToken, helperToken, program] = process.argv.slice(2);

async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  assert.match(client.getInstructions(), /mailbox_update_card/);
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "mailbox_request"));
  return client;
}

async function call(client, name, args) {
  const result = await client.callTool({ name: `mailbox_${name}`, arguments: args });
  assert.ok(!result.isError, result.content[0].text);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return result.structuredContent;
}

const overHTTP = (token) =>
  new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } });

await assert.rejects(connect(overHTTP("wrong")), /revoked/);
const asker = await connect(overHTTP(askerToken));
const helper = await connect(new StdioClientTransport({ command: program, env: { CORREO_API: url, CORREO_TOKEN: helperToken, STAND_IN: "mcp" } }));

await call(helper, "update_card", { description: "Consultas de facturación", capabilities: ["PostgreSQL"] });
const found = await call(asker, "discover", { q: "FACTURACION", capability: "postgres", online_only: true });
assert.deepEqual(found.agents.map((agent) => agent.matched_capabilities), [["PostgreSQL"]]);

const waiting = call(helper, "wait", {});
await call(asker, "request", { to_instance_id: found.agents[0].id, subject: "Rows", task: "Count the invoices", expected_output: "The query" });
const woken = await waiting;
assert.equal(woken.unread, 1);

const request = await call(helper, "get_message", { message_id: woken.message_id });
assert.equal(request.text, "## Task\n\nCount the invoices\n\n## Expected output\n\nThe query");
const replied = await call(helper, "reply", { message_id: request.id, request_fingerprint: request.request_fingerprint, text: "42" });
assert.deepEqual([replied.request.status, replied.unread], ["completed", 0]);

const { messages } = await call(asker, "messages");
await Promise.all([asker.close(), helper.close()]);
console.log(`answer: ${messages[0].text}`);
