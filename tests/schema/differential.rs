//! Verdicts on random pairs, against those of the `jsonschema` crate.

use crate::checker::{Checker, compile, is_fault};
use crate::generate::{DRAFTS, schema, seeds, value};

#[test]
fn verdicts_equal_those_of_the_jsonschema_crate() {
    let mut verdicts = [0, 0];
    for (seed, mut rng) in seeds(300) {
        let schema = schema(&mut rng, seed as usize % DRAFTS.len());
        let oracle = jsonschema::validator_for(&schema).unwrap();
        let schemas = compile(&schema.to_string());
        assert_eq!(schemas.failures(), [], "{schema}");
        for block_bytes in [usize::MAX, 1, 20].repeat(8) {
            let value = value(&mut rng, 3, 6);
            let found = Checker::new(&schemas, block_bytes).check(&value.to_string());
            let is_valid = oracle.is_valid(&value);
            assert_eq!(
                !found.iter().any(is_fault),
                is_valid,
                "seed {seed}\n{schema}\n{value}\n{found:?}"
            );
            verdicts[usize::from(is_valid)] += 1;
        }
    }
    assert!(
        verdicts[0] < 4 * verdicts[1] && verdicts[1] < 4 * verdicts[0],
        "lopsided: {verdicts:?}"
    );
}
