// The half that runs in OpenCode's terminal UI. OpenCode 1 calls `tui`, OpenCode 2 `setup`.

import { tui } from "./tui/opencode-1.js";
import { setup } from "./tui/opencode-2.js";

export default { id: "ctxbelt", tui, setup };
