// The controls of one setting. A message about a parameter stands under its own field.

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Answer, Description, Run } from "../answers.ts";
import { POLICY, RULE, type Setting, THRESHOLD, withParameters } from "../work.ts";

const FIRST_RULE = "calls > 20 && size < 40";
const OWN_RULE = "my own rule";
/** These always have a field. The words are its choices, unless it takes a number. */
const USUAL: Record<string, string[] | undefined> = {
  [THRESHOLD]: undefined,
  "inline.max_size": undefined,
  "inline.max_targets": undefined,
  "inline.guard": ["deopt", "fallback"],
  "inline.blocks": ["true", "false"],
};

export interface SettingProps {
  setting: Setting;
  description: Description;
  /** The latest run under it. */
  run: Answer<Run> | undefined;
  change: (setting: Setting) => void;
}

export function PolicyFields(props: SettingProps) {
  const { setting, description, change } = props;
  const hasRule = RULE in setting.parameters;
  const choose = (policy: string) => {
    const isRule = policy === OWN_RULE;
    change(withParameters(setting, { [POLICY]: isRule ? undefined : policy, [RULE]: isRule ? FIRST_RULE : undefined }));
  };
  const policy = hasRule ? OWN_RULE : POLICY in setting.parameters ? setting.parameters[POLICY] : "default";
  return (
    <div class="fields">
      <label>
        Policy <Choice name="policy" value={policy} choices={[...description.policies, OWN_RULE]} choose={choose} />
      </label>
      <label>
        Target{" "}
        <Choice
          name="target"
          value={setting.target}
          choices={description.targets}
          choose={(target) => {
            change({ ...setting, target });
          }}
        />
      </label>
      {hasRule && (
        <Parameter {...props} name={RULE} label="Inline if">
          <details>
            <summary>What a rule can use</summary>
            <div class="scroller" tabIndex={0} role="group" aria-label="What a rule can use">
              <p>
                Numbers, <code>+ - * / &lt; &lt;= &gt; &gt;= == != ! &amp;&amp; || ?:</code>,{" "}
                <code>min max sqrt log pow</code>, and these facts about the call:
              </p>
              <dl>
                {description.features.map(({ name, help }) => [
                  <dt key={name}>
                    <code>{name}</code>
                  </dt>,
                  <dd key={help}>{help}</dd>,
                ])}
              </dl>
            </div>
          </details>
        </Parameter>
      )}
    </div>
  );
}

/** It opens by itself for a message, and while closed it still says which parameters are set. */
export function ParameterFields(props: SettingProps) {
  const { setting, description, run, change } = props;
  const isOffered = (name: string) => name !== POLICY && name !== RULE;
  const names = [...new Set([...Object.keys(USUAL), ...Object.keys(setting.parameters)])].filter(isOffered);
  const others = description.parameters
    .map(({ name }) => name)
    .filter((name) => isOffered(name) && !names.includes(name));
  const set = Object.entries(setting.parameters).filter(([name, value]) => isOffered(name) && value);
  const [panel, blamed] = [useRef<HTMLDetailsElement>(null), run?.problem?.setting];
  useLayoutEffect(() => {
    if (panel.current && blamed && isOffered(blamed)) panel.current.open = true;
  }, [blamed]);
  return (
    <details ref={panel} class="parameters">
      <summary>
        Parameters <span class="note">{set.map((pair) => pair.join("=")).join(", ")}</span>
      </summary>
      <div class="fields">
        {names.map((name) => (
          <Parameter key={name} {...props} name={name} />
        ))}
        <label>
          Add a parameter
          <Choice
            name="add"
            value=""
            choices={["", ...others]}
            choose={(name) => {
              change(withParameters(setting, { [name]: "" }));
            }}
          />
        </label>
      </div>
    </details>
  );
}

function Parameter({
  name,
  label,
  children,
  setting,
  description,
  run,
  change,
}: SettingProps & { name: string; label?: string; children?: ComponentChildren }) {
  const [messageId, choices] = [useId(), Object.hasOwn(USUAL, name) ? USUAL[name] : undefined];
  const described = description.parameters.find((parameter) => parameter.name === name);
  const value = name in setting.parameters ? setting.parameters[name] : "";
  const message = run?.problem?.setting === name ? run.problem.text : undefined;
  const set = (text: string) => {
    change(withParameters(setting, { [name]: text }));
  };
  return (
    <div class={name === RULE || message ? "wide" : undefined}>
      <label title={described?.help}>
        {label ?? name}
        {choices ? (
          <Choice name={name} value={value || (run?.settings?.[name] ?? choices[0])} choices={choices} choose={set} />
        ) : (
          <TextInput
            name={name}
            value={value}
            placeholder={run?.settings?.[name] ?? described?.expected}
            set={set}
            messageId={message && messageId}
          />
        )}
      </label>
      {message && (
        <p id={messageId} class="problem" role="alert">
          {message}
        </p>
      )}
      {children}
    </div>
  );
}

export function Choice({
  name,
  value,
  choices,
  choose,
}: {
  name: string;
  value: string;
  choices: string[];
  choose: (choice: string) => void;
}) {
  return (
    <select
      name={name}
      value={value}
      autocomplete="off"
      onChange={({ currentTarget }) => {
        choose(currentTarget.value);
      }}
    >
      {[...new Set([...choices, value])].map((choice) => (
        <option key={choice} value={choice}>
          {choice}
        </option>
      ))}
    </select>
  );
}

interface TextProps {
  name: string;
  value: string;
  placeholder?: string;
  /** The element that says what is wrong with it. */
  messageId?: string;
  set: (text: string) => void;
}

export function TextInput({ messageId, set, ...field }: TextProps) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: false } as const;
  return (
    <input
      type="text"
      {...field}
      {...plain}
      aria-invalid={Boolean(messageId)}
      aria-describedby={messageId}
      onInput={({ currentTarget }) => {
        set(currentTarget.value);
      }}
    />
  );
}
