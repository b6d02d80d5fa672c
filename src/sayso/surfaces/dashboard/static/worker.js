// One for all of a browser's tabs, so that they hold one connection between them.

import { watch } from "./watch.js";

const tabs = new BroadcastChannel(self.name);
watch(() => tabs.postMessage("moved"));
