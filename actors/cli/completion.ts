// Completion for shells and for kubectl. Both ask `ebb __complete WORD...`, which answers as Cobra programs do.
import type { Command, Option } from 'commander';
import { printable } from './terminal.ts';

export const SCRIPTS = {
  bash: `_ebb() {
  local line=\${COMP_LINE:0:COMP_POINT} words choice
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  # Bash replaces only what follows the last colon or equals sign.
  local word=\${words[\${#words[@]} - 1]}
  local kept=\${word%"\${word##*[:=]}"}
  COMPREPLY=()
  while IFS=$'\\t' read -r choice _; do
    [[ $choice == :* ]] || COMPREPLY+=("$(printf %q "\${choice#"$kept"}")")
  done < <(ebb __complete "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _ebb ebb
`,
  zsh: `#compdef ebb
_ebb() {
  local -a lines=("\${(@f)$(ebb __complete "\${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  local -a choices=("\${(@)\${(@)lines[1,-2]//:/\\\\:}/$'\\t'/:}")
  _describe ebb choices || { [[ $lines[-1] == :0 ]] && _files }
}
if [[ $funcstack[1] == _ebb ]]; then _ebb; else compdef _ebb ebb; fi
`,
  fish: `function __ebb_complete
  set -l word (commandline -ct)
  set -l lines (ebb __complete (commandline -opc)[2..] "$word" 2>/dev/null)
  string match -v ':*' -- $lines
  test "$lines[-1]" = :0; and __fish_complete_path "$word"
end
complete -c ebb -f -a '(__ebb_complete)'
`,
};

/** The last line of an answer, which says whether file names will do as well. */
const [FILES, NO_FILES] = [':0', ':4'];

type Offer = { choices: [value: string, description?: string][]; files?: boolean };

/** `words` follow the program's name. The last is the one being typed, and may be empty. */
export async function complete(program: Command, words: string[]): Promise<string> {
  const { choices, files } = await offerFor(program, words);
  const lines = choices
    .filter(([value]) => value.startsWith(words.at(-1) ?? ''))
    .map((choice) => choice.map((text = '') => printable(text)).join('\t'));
  return [...lines, files ? FILES : NO_FILES, ''].join('\n');
}

async function offerFor(program: Command, words: string[]): Promise<Offer> {
  const [before, typing = ''] = [words.slice(0, -1), words.at(-1)];
  const command = before.reduce(
    (parent, word) => parent.commands.find((one) => one.name() === word) ?? parent,
    program,
  );
  const options = command.createHelp().visibleOptions(command);
  const taking = (flag?: string) =>
    options.find(({ long, short, required }) => required && flag && [long, short].includes(flag));

  const [, flag] = /^(--[^=]+)=/.exec(typing) ?? [];
  const option = taking(flag ?? before.at(-1));
  if (option) {
    const values = await valuesOf(option, before);
    return {
      choices: values.map((value) => [flag ? `${flag}=${value}` : value]),
      files: /<(file|folder)>/.test(option.flags),
    };
  }
  if (typing.startsWith('-')) return { choices: options.map(({ long, description }) => [long!, description]) };
  const { commands, registeredArguments: expected } = command;
  return {
    choices: [
      ...commands.map((one): [string, string] => [one.name(), one.description()]),
      ...expected.flatMap(({ argChoices = [] }) => argChoices.map((value): [string] => [value])),
    ],
    files: expected.some((argument) => /^(paths|file)$/.test(argument.name())),
  };
}

async function valuesOf({ long, argChoices = [] }: Option, before: string[]): Promise<string[]> {
  if (long !== '--context') return argChoices;
  const kubeconfig = before.find((_, index) => before[index - 1] === '--kubeconfig');
  const { openKubeconfig } = await import('../kubernetes/kubeconfig.ts');
  try {
    return openKubeconfig(kubeconfig).names;
  } catch {
    return []; // The command itself will say what is wrong with the kubeconfig.
  }
}
