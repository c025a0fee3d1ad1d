// HTML in which every value is text, unless it was made here.
import { escapeUTF8 } from 'entities/escape';

export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Value = Markup | string | number | false | undefined | Value[];

function sourceOf(value: Value): string {
  if (value instanceof Markup) return value.source;
  if (Array.isArray(value)) return value.map(sourceOf).join('');
  return value === false || value === undefined ? '' : escapeUTF8(String(value));
}

export const html = (parts: TemplateStringsArray, ...values: Value[]) =>
  new Markup(parts.map((part, index) => part.replace(/\s+/g, ' ') + sourceOf(values[index])).join(''));

/** For the page's script to read. With no `<`, nothing in it can end the element. */
export const dataElement = (id: string, data: unknown) =>
  new Markup(`<script type="application/json" id="${id}">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>`);

/** Advice is written for the terminal, with its commands and settings between backticks. */
export const withCode = (text: string) =>
  text.split('`').map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
