fn main() {
    println!("{}", textclip::clip("café au lait", 5));
}
