// The half that runs in OpenCode's server. OpenCode 1 calls `server`, OpenCode 2 `setup`.

import { server } from "./server/opencode-1.js";
import { setup } from "./server/opencode-2.js";

export default { id: "ctxbelt", server, setup };
