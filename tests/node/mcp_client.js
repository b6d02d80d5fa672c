// Asks through a TypeScript SDK, and prints what happened as JSON.
// Usage: node mcp_client.js v1|v2 URL-OR-COMMAND
const [sdk, target] = process.argv.slice(2);

const modules =
  sdk === "v1"
    ? ["index", "stdio", "streamableHttp"].map((name) => `sdk/client/${name}.js`)
    : ["client", "client/stdio"];
const { Client, StdioClientTransport, StreamableHTTPClientTransport } = Object.assign(
  {},
  ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))),
);

const headers = { Authorization: `Bearer ${process.env.SAYSO_TOKEN}` };
const transport = target.startsWith("http")
  ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
  : new StdioClientTransport({ command: target, args: ["mcp"], env: process.env });
const options = sdk === "v2" ? { versionNegotiation: { mode: "auto" } } : {};
const client = new Client({ name: "test", version: "0" }, options);
await client.connect(transport);

const call = (name, params, options) => {
  const request = { name, arguments: params };
  return sdk === "v1" ? client.callTool(request, undefined, options) : client.callTool(request, options);
};
const { tools } = await client.listTools();
const refused = await call("request_send", { titel: "x" });
const asked = await call("request_send", { title: "Ship?", choices: ["a", "b"], timeout_seconds: 30 });

// The test writes a line when it is time to cancel, and closes the input when it has looked.
const cancel = new AbortController();
process.stdin.once("data", () => cancel.abort());
const closed = new Promise((resolve) => process.stdin.once("end", resolve));
await call("request_send", { title: "Later?", timeout_seconds: 600 }, cancel).catch(() => {});
await closed;

console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), refused, asked }));
await client.close();
