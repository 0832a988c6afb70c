// inlab's own memory, as the script reads it.

/** Addresses arrive as signed numbers, and the buffer is replaced whenever the memory grows. */
export class Memory {
  private latest: DataView;

  constructor(readonly wasm: WebAssembly.Memory) {
    this.latest = new DataView(wasm.buffer);
  }

  get view(): DataView {
    if (this.latest.buffer !== this.wasm.buffer) this.latest = new DataView(this.wasm.buffer);
    return this.latest;
  }

  bytes(address: number, length: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.wasm.buffer, address >>> 0, length);
  }

  /** Firefox's library takes no view of a buffer above 2 GiB, so it gets a copy. */
  copy(address: number, length: number): Uint8Array<ArrayBuffer> {
    return this.bytes(address, length).slice();
  }

  text(address: number, length: number): string {
    return new TextDecoder().decode(this.copy(address, length));
  }

  word(address: number): number {
    return this.view.getUint32(address >>> 0, true);
  }
}
