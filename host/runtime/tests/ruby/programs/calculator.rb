# Language tools: a tokeniser, a recursive-descent parser and an evaluator that raises errors.
# Timed at size 40000.
Token = Struct.new(:kind, :text)

class UnknownName < StandardError; end

def tokenize(source)
  tokens = []
  i = 0
  while i < source.length
    start = i
    case source[i]
    when " " then i += 1
    when "0".."9"
      i += 1 while source[i] && "0123456789".include?(source[i])
      tokens << Token.new(:number, source[start...i])
    when "a".."z"
      i += 1 while source[i]&.between?("a", "z")
      tokens << Token.new(:name, source[start...i])
    else tokens << Token.new(:operator, source[(i += 1) - 1])
    end
  end
  tokens
end

class Parser
  def initialize(tokens) = @tokens = tokens
  def expression = chain(%w[+ -]) { chain(%w[* / %]) { atom } }

  private

  def chain(operators)
    left = yield
    left = [@tokens.shift.text.to_sym, left, yield] while operators.include?(@tokens.first&.text)
    left
  end

  def atom
    token = @tokens.shift
    return [:number, token.text.to_i] if token.kind == :number
    return [:name, token.text] if token.kind == :name

    expression.tap { @tokens.shift }
  end
end

OPERATIONS = {
  "+": ->(a, b) { a + b }, "-": ->(a, b) { a - b }, "*": ->(a, b) { a * b }, "/": ->(a, b) { a / b }, "%": ->(a, b) { a % b }
}.freeze

def evaluate(node, names)
  kind, *operands = node
  case kind
  when :number then operands.first
  when :name then names.fetch(operands.first) { |name| raise UnknownName, "no value for #{name}" }
  else OPERATIONS[kind].call(*operands.map { |operand| evaluate(operand, names) })
  end
end

total = 0
errors = Hash.new(0)
(ARGV[0] || 40).to_i.times do |i|
  source = "(width + #{i}) * #{i % 19} - #{i % 11 == 0 ? "depth" : "height"} / (#{i % 5} * 2) + 1000 % (7 + width)"
  total += evaluate(Parser.new(tokenize(source)).expression, { "width" => i % 23, "height" => 480 })
rescue UnknownName, ZeroDivisionError => e
  errors[e.message] += 1
end
p total, errors
