// What stands behind a server.

export interface ServerFacts {
  id: string;
  name: string;
  /** The public IPv4 address: one of this server's own in 127.0.0.0/8. A private-only server has none. */
  address?: string;
  privateIps: string[];
  image: string;
  userData?: string;
  /** The public halves of the server's `ssh_keys`. */
  sshKeys: string[];
  /** Whether its first boot is into the rescue system. */
  rescue: boolean;
}

export interface VolumeFacts {
  id: string;
  /** A file of the volume's own, which outlives servers. It is empty until a machine first makes a disk of it. */
  file: string;
  format?: string;
}

export interface Machine {
  attach?(volume: VolumeFacts): Promise<void>;
  detach?(volume: VolumeFacts): Promise<void>;
  stop(): Promise<void>;
}

export type Boot = (server: ServerFacts) => Promise<Machine>;
