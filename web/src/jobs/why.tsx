// What `drover why` tells: the reasons for a wait and what would help, or how a job went.
import type { Schemas } from "../api";
import { dateTime, percent, relative, sentence } from "../lib/format";
import { Badge, Card, Code, CopyButton, Meter } from "../ui";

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

function Advice({ advice }: { advice: Schemas["JobAdvice"] }) {
  const commands = advice.commands.join("\n");
  return (
    <div class="stack tight">
      <p class="wrap">{advice.text}</p>
      {commands && (
        <div class="command">
          <Code>{commands}</Code>
          <CopyButton text={commands} />
        </div>
      )}
    </div>
  );
}

export function WhyItWaits({ story }: { story: Schemas["JobStory"] }) {
  const { reasons = [], advice = [], notes = [], start } = story;
  return (
    <Card
      title="Why it waits"
      actions={
        start?.start_ms ? (
          <Badge tone="info">Expected {relative(start.start_ms / 1000)}</Badge>
        ) : undefined
      }
    >
      {story.array && <p>{story.array.text}</p>}
      <Points texts={reasons.map(({ text }) => text)} />
      {start?.text && <p>{start.text}</p>}
      {advice.length > 0 && <h3>To start it sooner</h3>}
      {advice.map((each) => (
        <Advice key={each.text} advice={each} />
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
