// Correo's extension for pi, loaded for one turn. It adds Correo's MCP server, and
// keeps pi's file tools, which would reach anywhere, to the writable folders.
import { lstatSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

const { server, writable, protected: protectedNames, refusal } = JSON.parse(process.env.CORREO_PI);

// real follows the links in a path whose end may not exist yet. A broken link throws, which blocks the call.
function real(path) {
  return lstatSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : join(real(dirname(path)), basename(path));
}

function mayWrite(path) {
  return writable.some((folder) => {
    const inside = relative(folder, path);
    const names = inside.toLowerCase().split(sep);
    return !isAbsolute(inside) && !names.some((name) => name === ".." || protectedNames.includes(name));
  });
}

export default function (pi) {
  if (server) pi.registerMcpServer("correo", server);
  if (!writable) return;
  pi.on("tool_call", ({ toolName, input }, { cwd }) => {
    if (toolName !== "write" && toolName !== "edit") return;
    // pi gets the path that was checked, and so has nothing left to expand.
    input.path = real(resolve(cwd, input.path.replace(/^@/, "").replace(/^~(?=\/|$)/, homedir())));
    if (!mayWrite(input.path)) return { block: true, reason: `${refusal}: ${input.path}` };
  });
}
