// Wasm's values as JavaScript has them, and as the 64 bits in which they lie in inlab's memory.
// A letter names each type: i32, I64, f32, F64 or a reference.

export interface Signature {
  params: string;
  results: string;
}

/** Reads a signature such as `iI:F`. */
export function signature(text: string): Signature {
  const [params = "", results = ""] = text.split(":");
  return { params, results };
}

/** The value of type `letter` at `address`. A reference can only be null. */
export function load(view: DataView, address: number, letter: string): unknown {
  switch (letter) {
    case "I":
      return view.getBigInt64(address, true);
    case "i":
      return view.getInt32(address, true);
    case "F":
      return view.getFloat64(address, true);
    case "f":
      return view.getFloat32(address, true);
    default:
      return null;
  }
}

/** Writes `value` at `address`. A reference gives 1, or 0 if it is null. */
export function store(view: DataView, address: number, letter: string, value: unknown): void {
  if (letter === "I") {
    view.setBigInt64(address, value as bigint, true);
  } else if (letter === "F") {
    view.setFloat64(address, value as number, true);
  } else {
    view.setInt32(address + 4, 0, true);
    if (letter === "f") view.setFloat32(address, value as number, true);
    else view.setInt32(address, letter === "i" ? (value as number) : Number(value !== null), true);
  }
}
