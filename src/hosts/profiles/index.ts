import { alpine } from "./alpine.ts";
import { linux } from "./linux.ts";
import { macos } from "./macos.ts";
import type { Profile } from "./parts.ts";
import { windows } from "./windows.ts";

export const profiles: readonly Profile[] = [
  { name: "alpine", description: "Alpine, as in the hashicorp/terraform image", inventory: alpine },
  { name: "linux", description: "a plain Debian or Ubuntu system", inventory: linux },
  { name: "macos", description: "stock macOS", inventory: macos },
  { name: "windows", description: "stock Windows", inventory: windows },
];
