// What the page's words mean.

const WORDS = [
  [
    "Inlining",
    "The compiler replaces a call with a copy of the function that is called. That saves the call, and lets it optimise caller and callee together. The price is more code, and more work to compile it.",
  ],
  [
    "Site",
    "A place in the program where a call is written. Each site is decided on its own, and each mark in the program is one site.",
  ],
  [
    "Fuel",
    "A count of the work that the program did: one unit for an addition, and more for slower instructions such as calls. It is the same on every computer. Lower is better.",
  ],
  [
    "Compile fuel",
    "The work that the compiler did, in the same unit. Total fuel is the sum of the two. Lower is better.",
  ],
  [
    "Simulated cycles",
    "The time that the program would take on a model of a processor, which is chosen as the target. Lower is better.",
  ],
  ["Code bytes", "The size of the code that the compiler made."],
  [
    "Threshold",
    "How often a call must have run before it may be inlined. A low threshold inlines early and compiles much. A call is decided only when the code around it is optimised, so one in code that runs briefly stays a call at any threshold.",
  ],
  [
    "Policy",
    "What decides whether a call is inlined. The policies with the names of compilers approximate their rules, and you can write a rule of your own.",
  ],
  [
    "Baseline code",
    "The code that a Ruby method starts with. It is quick to make and slow to run. It inlines nothing, but counts calls and notes the classes that it sees.",
  ],
  ["Optimised code", "The code that replaces baseline code once that has run often. Only here are calls inlined."],
  ["Guard", "A check that the compiler's guess still holds, such as that a value is an Integer."],
  [
    "Deoptimisation",
    "When a guard fails, the program leaves the optimised code and carries on in baseline code. The method is optimised again later.",
  ],
  ["Warm-up", "The first part of a run, in which a Ruby program is still being compiled."],
  [
    "IR and nodes",
    "The IR is the compiler's own form of the program. A node is one instruction of it, and sizes are counted in nodes.",
  ],
  [
    "Calls with no mark",
    "Operators on numbers, accessors and the like are always expanded, with no policy asked. Calls that never ran have no mark either.",
  ],
];

export function Words() {
  return (
    <dl class="prose">
      {WORDS.map(([word, meaning]) => [<dt key={word}>{word}</dt>, <dd key={meaning}>{meaning}</dd>])}
    </dl>
  );
}
