import { useEffect, useState } from "preact/hooks";
import { logIn, useApi, type Answer } from "../api";
import { routes } from "../routes";
import { Button, Loaded, Mark, Notice, TextField, useSubmit } from "../ui";
import "./login.css";

function Form({ ways, refusal }: { ways: Answer<"/session">; refusal?: string }) {
  const [byToken, setByToken] = useState(!ways.password);
  const [user, setUser] = useState("");
  const [secret, setSecret] = useState("");
  const {
    busy,
    problem = refusal,
    onSubmit,
  } = useSubmit(() =>
    logIn(byToken ? { token: secret.trim() } : { user: user.trim(), password: secret }),
  );
  const secretField = {
    type: "password",
    required: true,
    value: secret,
    onChange: setSecret,
  } as const;
  function changeWay() {
    setByToken(!byToken);
    setSecret("");
  }
  return (
    <form class="stack" onSubmit={onSubmit}>
      {ways.proxy && <Button kind="primary" label="Use single sign-on" onClick={() => logIn({})} />}
      {byToken ? (
        <TextField
          {...secretField}
          label="Token"
          autoFocus
          hint={
            <>
              A personal token, or open the address that <code>drover up</code> prints.
            </>
          }
        />
      ) : (
        <>
          <TextField
            label="User name"
            autoComplete="username"
            required
            autoFocus
            value={user}
            onChange={setUser}
          />
          <TextField {...secretField} label="Password" autoComplete="current-password" />
        </>
      )}
      {problem && !busy && <Notice tone="bad">{problem}</Notice>}
      <Button submit kind={ways.proxy ? undefined : "primary"} label="Log in" disabled={busy} />
      {ways.password && (
        <Button
          kind="quiet"
          label={byToken ? "Use a password" : "Use a token"}
          onClick={changeWay}
        />
      )}
    </form>
  );
}

/** `refusal` is why a log-in that needed no typing has failed. */
export function Login({ refusal }: { refusal?: string }) {
  const ways = useApi("/session");
  const cluster = useApi("/status").data?.cluster;
  useEffect(() => {
    document.title = "Log in · Drover";
  }, []);
  return (
    <div class="login">
      <header>
        <span class="brand">
          <Mark />
          <strong>Drover</strong>
        </span>
        <p>Your jobs, files and apps, from any browser.</p>
      </header>
      <main class="stack">
        <h1 class="wrap">{cluster ? `Log in to ${cluster}` : "Log in"}</h1>
        <Loaded resource={ways}>{(data) => <Form ways={data} refusal={refusal} />}</Loaded>
        <nav class="row" aria-label="Public pages">
          {routes
            .filter((route) => route.access === "public" && route.nav)
            .map(({ path, nav }) => (
              <a key={path} href={path}>
                {nav?.label}
              </a>
            ))}
        </nav>
      </main>
    </div>
  );
}
