def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

NUMBERS = [1, -2, 300, 2**31, 2**64 - 1].freeze
%w[C* c2 S>* s<* n2v L_ l* N3 V q* Q>* J CxC C2XC C@3C].each do |template|
  packed = NUMBERS.pack(template)
  puts "#{template} #{packed.inspect} #{packed.unpack(template)}"
end
%w[d* f* G* g* e E].each { |template| p [1.5, -0.1, 3].pack(template).then { [it, it.unpack(template)] } }
%w[a A Z* a6 A6 Z6 B* b3 H* h3 m m0].each { |template| p ["1a0 "].pack(template).then { [it, it.unpack(template)] } }
p [233, 0x20ac].pack("U*"), "é€".unpack("U*"), [300, 2**70].pack("w*").unpack("w*"), "abc".unpack1("n", offset: 1), "a".unpack("CCn")
show { [].pack("C") }
show { ["a"].pack("C") }
show { [1].pack("y") }
show { "a".unpack("x2") }
show { "a!".unpack("m0") }

bytes = "é".b
p bytes, bytes.size, bytes.encoding, "é".encoding, bytes == "é", bytes.reverse, bytes.dup.force_encoding("UTF-8")
p "\xff".valid_encoding?, bytes.valid_encoding?, "é".encode("UTF-8"), (bytes << 255).bytes, Encoding::UTF_8.name
