import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

const PACKET_BYTES = 16_384;

export interface LinkSpeed {
  readonly roundTripMs: number;
  readonly megabitsPerSecond: number;
}

/** One direction of a link, which all its connections share. */
class Wire {
  readonly #queue: { at: number; deliver: () => void }[] = [];
  #freeAt = 0;

  constructor(private readonly speed: LinkSpeed) {}

  carry(from: Socket, to: Socket): void {
    from.on('data', (data: Buffer) => {
      for (let start = 0; start < data.length; start += PACKET_BYTES) {
        const packet = data.subarray(start, start + PACKET_BYTES);
        this.#send(packet.length, () => to.write(packet));
      }
    });
    from.on('close', () => this.#send(0, () => to.end()));
    from.on('error', () => to.destroy());
  }

  #send(bytes: number, deliver: () => void): void {
    this.#freeAt =
      Math.max(this.#freeAt, performance.now()) + (bytes * 8) / (this.speed.megabitsPerSecond * 1000);
    if (this.#queue.push({ at: this.#freeAt + this.speed.roundTripMs / 2, deliver }) === 1) this.#drain();
  }

  #drain(): void {
    while (this.#queue[0] && this.#queue[0].at <= performance.now()) this.#queue.shift()?.deliver();
    if (this.#queue[0]) setTimeout(() => this.#drain(), this.#queue[0].at - performance.now());
  }
}

/** A proxy on loopback that delays and throttles like an ssh tunnel to a far `port`. */
export async function slowLink(port: number, speed: LinkSpeed): Promise<{ port: number; close: () => void }> {
  const [up, down] = [new Wire(speed), new Wire(speed)];
  const proxy = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: '127.0.0.1', port, noDelay: true });
    up.carry(near, far);
    down.carry(far, near);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return { port: (proxy.address() as AddressInfo).port, close: () => proxy.close() };
}
