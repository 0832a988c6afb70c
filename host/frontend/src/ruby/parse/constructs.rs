//! What messages and reports call each of Prism's nodes.

use ruby_prism::Node;

pub(super) fn name(node: &Node) -> &'static str {
    use Node::*;
    match node {
        CallNode { .. } => "call",
        YieldNode { .. } => "yield",
        SuperNode { .. } | ForwardingSuperNode { .. } => "super",
        BlockNode { .. } | BlockArgumentNode { .. } => "block",
        LambdaNode { .. } => "lambda",
        LocalVariableReadNode { .. } | ItLocalVariableReadNode { .. } => "local variable",
        InstanceVariableReadNode { .. } => "instance variable",
        ClassVariableReadNode { .. } => "class variable",
        GlobalVariableReadNode { .. } => "global variable",
        ConstantReadNode { .. } | ConstantPathNode { .. } => "constant",
        SelfNode { .. } => "self",
        NilNode { .. } | TrueNode { .. } | FalseNode { .. } | IntegerNode { .. } | FloatNode { .. } => {
            "literal"
        }
        SymbolNode { .. } | InterpolatedSymbolNode { .. } => "symbol",
        StringNode { .. } | InterpolatedStringNode { .. } | SourceFileNode { .. } => "string",
        EmbeddedStatementsNode { .. } | EmbeddedVariableNode { .. } => "interpolation",
        ArrayNode { .. } => "array",
        HashNode { .. } | KeywordHashNode { .. } => "hash",
        RangeNode { .. } => "range",
        IfNode { .. } => "if",
        UnlessNode { .. } => "unless",
        CaseNode { .. } => "case",
        WhenNode { .. } => "when",
        AndNode { .. } => "and",
        OrNode { .. } => "or",
        WhileNode { .. } => "while",
        UntilNode { .. } => "until",
        ForNode { .. } => "for",
        BreakNode { .. } => "break",
        NextNode { .. } => "next",
        ReturnNode { .. } => "return",
        RetryNode { .. } => "retry",
        BeginNode { .. } => "begin",
        RescueNode { .. } | RescueModifierNode { .. } => "rescue",
        DefNode { .. } => "def",
        ClassNode { .. } | SingletonClassNode { .. } => "class",
        ModuleNode { .. } => "module",
        AliasMethodNode { .. } => "alias",
        UndefNode { .. } => "undef",
        DefinedNode { .. } => "defined?",
        CaseMatchNode { .. } | MatchPredicateNode { .. } | MatchRequiredNode { .. } => "pattern matching",
        ArrayPatternNode { .. } | FindPatternNode { .. } | HashPatternNode { .. } => "pattern",
        AlternationPatternNode { .. } | CapturePatternNode { .. } => "pattern",
        PinnedVariableNode { .. } | PinnedExpressionNode { .. } => "pattern",
        RationalNode { .. } => "literal",
        StatementsNode { .. } | ParenthesesNode { .. } | ImplicitNode { .. } | SourceLineNode { .. } => {
            "expression"
        }

        RegularExpressionNode { .. }
        | InterpolatedRegularExpressionNode { .. }
        | MatchWriteNode { .. }
        | BackReferenceReadNode { .. }
        | NumberedReferenceReadNode { .. } => "Regexp",
        MatchLastLineNode { .. } | InterpolatedMatchLastLineNode { .. } => "a Regexp alone as a condition",
        ImaginaryNode { .. } => "Complex",
        XStringNode { .. } | InterpolatedXStringNode { .. } => "a shell command",
        RedoNode { .. } => "`redo`",
        FlipFlopNode { .. } => "a flip-flop",
        PreExecutionNode { .. } => "`BEGIN`",
        PostExecutionNode { .. } => "`END`",
        SourceEncodingNode { .. } => "`__ENCODING__`",
        AliasGlobalVariableNode { .. } => "an alias of a global variable",
        ShareableConstantNode { .. } => "`shareable_constant_value`",
        NoKeywordsParameterNode { .. } => "`**nil`",
        NoBlockParameterNode { .. } => "a `&nil` parameter",
        SplatNode { .. } => "a splat in this place",
        _ => "assignment",
    }
}

pub(super) fn is_assignment(node: &Node) -> bool {
    name(node) == "assignment"
}
