// usage: npm run simulate [-- --seeds COUNT --from FIRST]   Runs many seeds, and prints those that fail.
//        npm run simulate -- --seed SEED                    Replays one, with its trace.
import { runCompiled } from './compile.ts';

await runCompiled('test/simulation/seeds.ts');
