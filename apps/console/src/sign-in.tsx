import type { JSX } from 'preact';
import { signIn } from './api/client.js';
import { withFields } from './ui/action.js';
import { Failure } from './ui/parts.js';

export function Brand(): JSX.Element {
  return (
    <p class="brand">
      <img src="console/icon.svg" alt="" /> Agent-Reach
    </p>
  );
}

export function SignIn({ refusal }: { refusal?: string }): JSX.Element {
  return (
    <main class="sign-in">
      <form class="card" onSubmit={withFields(({ key }) => signIn(key!.trim()))}>
        <Brand />
        <h1>Sign in</h1>
        {refusal && <Failure error={new Error(refusal)} />}
        <label>
          API key
          <input name="key" type="password" autocomplete="off" pattern="[ -~]+" required autofocus />
        </label>
        <button class="primary">Sign in</button>
        <p class="muted">
          Use <code>REACH_ADMIN_KEY</code>, or a key from <code>reach keys create</code>. It is kept for this tab only.
        </p>
      </form>
    </main>
  );
}
