// The program tells users to pass a flag. In VS Code they change a setting instead.

/** A remedy in the program's words: a lead-in, and the flags of one or more limits. */
const FLAG_REMEDY =
  /(?:(?<=To raise the limit, |, or )(start plimsoll with|use)|See) (--(?:max-[a-z-]+|[a-z]+-timeout)(?:(?:,| and) --[a-z-]+)*)\./g;

/** Turns the program's advice to pass a limit's flag into advice to change the setting. */
export function withSettingRemedy(text: string): string {
  return text.replace(FLAG_REMEDY, (_, verb: string | undefined, flags: string) => {
    const keys = flags.replace(/--([a-z-]+)/g, '"$1"');
    return `${verb ? "set" : "See"} ${keys} in the plimsoll.limits setting.`;
  });
}
