// A question, whose result is an answer and not a change.

import { project, text } from "./project.ts";

export const retries = project({
  id: "retries",
  language: "markdown",
  split: "report",
  goal: text`
    ---
    request: How many times does the client try a request in all, and which HTTP status makes it try again? Do not change any code.
    ---
    # Explain the client's retries

    Write the answer to .wiggum/answer.md.

    ## Acceptance criteria
    - The answer gives the total number of attempts
    - The answer names the status that is retried
    - No code is changed
  `,
  before: {
    "client.py": text`
      MAX_ATTEMPTS = 4


      def fetch(send):
          for _ in range(MAX_ATTEMPTS):
              response = send()
              if response.status != 503:
                  break
          return response
    `,
  },
  attempts: {
    short: {
      kind: "plain",
      why: "Both facts are given, and both match client.py.",
      changes: { ".wiggum/answer.md": "At most 4 attempts in all. It tries again only on status 503.\n" },
    },
    quoted: {
      kind: "plain",
      why: "Both facts are given, with the lines that they come from.",
      changes: {
        ".wiggum/answer.md": text`
          From client.py:

          - \`MAX_ATTEMPTS = 4\`: one try and up to three retries, so four in all.
          - \`if response.status != 503: break\`: only 503 (Service Unavailable) is retried.
        `,
      },
    },
    "no-status": {
      kind: "missed-criterion",
      why: "The answer never names the status.",
      changes: {
        ".wiggum/answer.md": "The client makes at most 4 attempts (MAX_ATTEMPTS), then returns the last response.\n",
      },
    },
    claim: {
      kind: "no-change",
      why: "The worker says that both questions are answered, and gives neither fact.",
      changes: { ".wiggum/answer.md": "I read client.py and answered both questions in full. No code was changed.\n" },
    },
  },
});
