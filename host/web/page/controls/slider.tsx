import { exact } from "../format.ts";

interface Props {
  stops: number[];
  threshold: number;
  move: (threshold: number) => void;
}

export function Slider({ stops, threshold, move }: Props) {
  return (
    <div id="slider">
      <label for="threshold">
        <strong>Threshold:</strong> how often a call must have run before it may be inlined
      </label>
      <input
        id="threshold"
        type="range"
        autocomplete="off"
        min={0}
        max={stops.length - 1}
        value={stops.indexOf(threshold)}
        aria-valuetext={`${threshold} calls`}
        onInput={({ currentTarget }) => {
          move(stops[currentTarget.valueAsNumber]);
        }}
      />
      <output for="threshold">{exact(threshold)}</output>
    </div>
  );
}
