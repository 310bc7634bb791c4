import type { Boot, Machine } from "./machine.ts";
import type { Item, Store } from "./store.ts";

export interface World {
  readonly store: Store;
  readonly boot: Boot;
  /** By server id. */
  readonly machines: Map<string, Machine>;
  /** For the volumes' files. */
  readonly dir: string;
  /** A loopback address that nothing else has. */
  newAddress(): string;
}

/** What the API does for one type, beyond keeping names unique and labels well formed. */
export interface Rules {
  /** Checks a new or changed object and fills in what is computed. Nothing else happens before it is stored. */
  accept?(item: Item, world: World, prior?: Item): void;
  /** Runs once a new object is stored. `config` has the values that state only holds a hash of. */
  start?(item: Item, world: World, config: Item): Promise<void>;
  remove?(item: Item, world: World): void | Promise<void>;
}
