import type { ProfileName } from '../receipt.js';

/** A set of maximum sizes, in bytes. */
export interface Profile {
  /** A request's `input`, as UTF-8. */
  readonly input: number;
  /** A response's `output`, as UTF-8. */
  readonly output: number;
  /** A whole encoded request. */
  readonly request: number;
  /** A whole encoded response. */
  readonly response: number;
}

function profile(input: number, output: number, request: number, response: number): Profile {
  return Object.freeze({ input, output, request, response });
}

/** The protocol's four sets of size limits. Each side chooses its own, and a message cannot change it. */
export const profiles: Readonly<Record<ProfileName, Profile>> = Object.freeze({
  ordinary: profile(1_048_576, 1_048_576, 1_048_576, 1_048_576),
  org_policy_verifier: profile(9_824_944, 6_307_840, 9_857_712, 7_389_184),
  artifact_reader: profile(61_677_616, 25_194_496, 89_161_776, 50_421_760),
  artifact_author: profile(35_856_400, 5_696_176, 63_340_560, 11_425_120),
});
