import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { loadCatalog } from '../../actors/files/catalog.ts';
import { BadInput } from '../../protocol/errors.ts';
import { parsePriceList } from '../../protocol/prices/csv.ts';
import { file, refused, WINDOWS } from './fixtures.ts';

const load = (content) => loadCatalog(file(content));
const pricesOf = ({ types }) => Object.fromEntries(types.map(({ name, offerings }) => [name, offerings[0].price]));

const PLAIN = 'instance type,price\nm5.large,0.096\nm5.8xlarge,1.536\n';
const FORMS = {
  ...Object.fromEntries(Object.entries(WINDOWS).map(([name, save]) => [name, save(PLAIN)])),
  'semicolons and decimal commas': 'Instance Type;Price\nm5.large;0,096\nm5.8xlarge;1,536',
  'tabs and swapped columns': 'USD/hr\tInstanceType\n9.6E-02\tM5.LARGE\n1.536\tm5.8xlarge',
  'quoted decimal commas': 'name,cost\nm5.large,"0,096"\nm5.8xlarge,"1,536"',
  'currency signs and units': 'API Name,On Demand\nm5.large,$0.0960 hourly\nm5.8xlarge,1.5360 USD/hour',
  'titles, blank rows, notes and a total': `sep=,\nOur prices, agreed in 2026\n,\n${PLAIN},\nTotal,1.632\nAsk finance for more,\n`,
  'monthly prices with thousands': 'type;Price per month\nm5.large;70,08\nm5.8xlarge;1.121,28',
  'a row of units': 'type,price\n,$/month\nm5.large,70.08\nm5.8xlarge,"1,121.28"',
};
for (const [name, content] of Object.entries(FORMS)) {
  test(`a price list is read with ${name}`, async () =>
    assert.deepEqual(pricesOf(await load(content)), { 'm5.large': 96_000, 'm5.8xlarge': 1_536_000 }));
}

test('a price that is blank, not applicable or zero is unknown', async () => {
  assert.deepEqual(pricesOf(await load('type,price\na,\nb,#N/A\nc,0\nd,1')), { a: null, b: null, c: null, d: 1e6 });
});

test('sizes come from the built-in table, else from the row less a reserve, else are unknown', async () => {
  const { types } = await load('type,vCPU,Memory (GiB),price\nm5.large,,,1\nown,8,32,1\nother,,,1');
  assert.deepEqual(
    types.map(({ allocatable }) => allocatable.cpu),
    [1930, 7820, undefined],
  );
  assert.equal(types[1].allocatable.memory, Math.floor(27.3 * 2 ** 30));
});

test("zones, spot prices, region, date and currency are kept, and a zone's own price comes first", async () => {
  const { types, region, date, currency } = await load(
    'type;zone;region;date;price;spot price\nm5.large;;eu-west-1;2026-11-01;0,1 €;\nm5.large;eu-west-1a;eu-west-1;;0,2 €;0,05 €',
  );
  assert.deepEqual([region, date, currency], ['eu-west-1', '2026-11-01', '€']);
  assert.deepEqual(
    types[0].offerings.map(({ zone, capacityType, price }) => `${zone} ${capacityType} ${price}`),
    ['eu-west-1a spot 50000', 'eu-west-1a on-demand 200000', 'null on-demand 100000'],
  );
});

const REFUSALS = [
  ['type;price\na;1,536', /line 2: "1,536" under "price" could be 1.536 or 1536/],
  ['type;price\na;0,5\nb;0.5\nc;1.536', /line 4: .* could be/],
  ['type,price\na,0,096', /line 2: more cells than headings/],
  ['type,price\na,cheap', /line 2: "cheap" .* not a number/],
  ['type,price\na,-1', /not a number of zero or more/],
  ['type,price\na,9 cents', /ends in "cents"/],
  ['type,price\na,1\na,2', /line 3: "a" .* also on line 2/],
  ['type,price\na,$1\nb,€2', /mixes the currencies/],
  ['type,list price,our price\na,1,2', /"list price" and "our price" could mean the same/],
  ['type,cpu,memory,price\na,2,4096,1', /has no unit/],
  ['type,price\n"a,1\n', /Quote Not Closed/],
  ['type,price\n', /no prices/],
  ['a,1\nb,2', /needs a header row/],
  [Buffer.from('504b030414000000', 'hex'), /save it as CSV/],
];
test('what is ambiguous or wrong is refused, with its line', async () => {
  for (const [content, message] of REFUSALS) await refused(load(content), message);
});

test('in any locale a price is read exactly or refused as ambiguous, never misread', () =>
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.integer({ min: 1, max: 9_999_999 }), fc.nat(4)), { minLength: 1, maxLength: 4 }),
      fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH'),
      (figures, locale) => {
        const prices = figures.map(([digits, places]) => digits / 10 ** places);
        const rows = prices.map(
          (price, index) => `t${index};${price.toLocaleString(locale, { maximumFractionDigits: 4 })}`,
        );
        let types;
        try {
          ({ types } = parsePriceList('file', `type;price\n${rows.join('\n')}`));
        } catch (error) {
          return assert.ok(error instanceof BadInput && /could be/.test(error.message), error);
        }
        assert.deepEqual(
          types.map(({ offerings }) => offerings[0].price),
          prices.map((price) => Math.round(price * 1e6)),
        );
      },
    ),
    { seed: 4, numRuns: 300 },
  ));

test.run();
