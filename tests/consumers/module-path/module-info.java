module consumer {
  requires io.tensorscope;
}
