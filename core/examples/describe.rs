//! Prints the description of the API, which `make generate` keeps in `codegen/api.json`.

fn main() {
    println!("{}", mcpdual_core::describe_api());
}
