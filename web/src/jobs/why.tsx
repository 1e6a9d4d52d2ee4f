// What `drover why` tells: the reasons for a wait and what would help, or how a job went.
import type { Schemas } from "../api";
import { dateTime, percent, relative, sentence } from "../lib/format";
import { Badge, Button, Card, Code, CopyButton, Meter } from "../ui";
import { follower } from "./advice";

function Points({ texts }: { texts: readonly string[] }) {
  if (texts.length === 0) return null;
  return (
    <ul class="points">
      {texts.map((text) => (
        <li key={text}>{sentence(text)}</li>
      ))}
    </ul>
  );
}

function Advice({ advice, onChanged }: { advice: Schemas["JobAdvice"]; onChanged?: () => void }) {
  const commands = advice.commands.join("\n");
  const follow = follower(advice.commands);
  return (
    <div class="stack tight">
      <p class="wrap">{advice.text}</p>
      {commands && (
        <div class="command">
          <Code>{commands}</Code>
          {follow && onChanged ? (
            <Button small icon="check" label="Apply" onClick={() => follow().finally(onChanged)} />
          ) : (
            <CopyButton text={commands} />
          )}
        </div>
      )}
    </div>
  );
}

/** `onChanged` is absent if the reader may not change the job. */
export function WhyItWaits({
  story,
  onChanged,
}: {
  story: Schemas["JobStory"];
  onChanged?: () => void;
}) {
  const { reasons = [], advice = [], notes = [], start } = story;
  return (
    <Card
      title={story.array ? "Why its next task waits" : "Why it waits"}
      actions={
        start?.start_ms ? (
          <Badge tone="info">Expected {relative(start.start_ms / 1000)}</Badge>
        ) : undefined
      }
    >
      <Points texts={reasons.map(({ text }) => text)} />
      {start?.text && <p>{start.text}</p>}
      {advice.length > 0 && <h3>To start it sooner</h3>}
      {advice.map((each) => (
        <Advice key={each.text} advice={each} onChanged={onChanged} />
      ))}
      {notes.map((note) => (
        <p key={note} class="muted">
          {note}
        </p>
      ))}
    </Card>
  );
}

export function Efficiency({ efficiency }: { efficiency: Schemas["JobEfficiency"] }) {
  const parts = { CPUs: efficiency.cpus, Memory: efficiency.memory, Time: efficiency.time };
  return (
    <Card title="What it used">
      <div class="grid narrow">
        {Object.entries(parts).map(
          ([label, part]) =>
            part !== null && (
              <Meter
                key={label}
                label={label}
                value={part}
                max={1}
                detail={percent(part)}
                tone="info"
              />
            ),
        )}
      </div>
      <p>{efficiency.text}</p>
      <Points texts={efficiency.suggestions} />
    </Card>
  );
}

export function Timeline({ events }: { events: readonly Schemas["JobEvent"][] }) {
  return (
    <Card title="Timeline">
      <ol class="plain-list timeline">
        {events.map((event, index) => (
          <li key={index}>
            {sentence(event.text).slice(0, -1)}
            <div class="muted small">{dateTime(event.at_ms / 1000)}</div>
          </li>
        ))}
      </ol>
    </Card>
  );
}
