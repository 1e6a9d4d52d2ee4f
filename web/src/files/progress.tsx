import { bytes, count, plural } from "../lib/format";
import { useStore } from "../lib/store";
import { Button, Card, Icon, Meter } from "../ui";
import { nameOf } from "./paths";
import { dropUploads, isActive, sendAgain, uploads, type Upload } from "./uploads";

const MOST_SHOWN = 5;

function Row({ upload }: { upload: Upload }) {
  const { state, file, sentBytes } = upload;
  const name = nameOf(upload.path);
  return (
    <li class="row">
      <div class="grow wrap">
        {isActive(upload) ? (
          <Meter
            label={name}
            tone="info"
            value={sentBytes}
            max={file.size}
            detail={`${bytes(sentBytes)} of ${bytes(file.size)}`}
          />
        ) : (
          <>
            <Icon name="alert" /> {name}{" "}
            <span class="muted">{state === "exists" ? "is already there." : upload.problem}</span>
          </>
        )}
      </div>
      {!isActive(upload) && (
        <Button
          small
          label={state === "exists" ? "Replace" : "Resume"}
          onClick={() => sendAgain(upload)}
        />
      )}
      <Button
        small
        iconOnly
        kind="quiet"
        icon="close"
        label={`Drop the upload of ${name}`}
        onClick={() => dropUploads([upload])}
      />
    </li>
  );
}

export function UploadProgress() {
  const all = useStore(uploads);
  if (all.length === 0) return null;
  const left = all.filter(({ state }) => state !== "done");
  const clashes = left.filter(({ state }) => state === "exists");
  return (
    <Card
      flush
      title={
        left.length === 0
          ? `Uploaded ${plural(all.length, "file")}`
          : `Uploads: ${count(all.length - left.length)} of ${count(all.length)} done`
      }
      actions={
        <>
          {clashes.length > 1 && (
            <Button small label="Replace all" onClick={() => clashes.forEach(sendAgain)} />
          )}
          <Button
            small
            kind="quiet"
            label={left.some(isActive) ? "Stop all" : "Dismiss"}
            onClick={() => dropUploads(all)}
          />
        </>
      }
    >
      {left.length > 0 && (
        <ul class="plain-list entries">
          {left.slice(0, MOST_SHOWN).map((upload) => (
            <Row key={upload} upload={upload} />
          ))}
          {left.length > MOST_SHOWN && (
            <li class="muted">And {count(left.length - MOST_SHOWN)} more</li>
          )}
        </ul>
      )}
    </Card>
  );
}
