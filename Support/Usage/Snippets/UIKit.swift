// As much of UIKit as the manual's recipe uses, so that it can be type-checked on a desktop.

@MainActor open class UIView {
  public init() {}
  open func addSubview(_ view: UIView) {}
}

open class UILabel: UIView {
  open var text: String?
}

@MainActor open class UIViewController {
  public let view: UIView = UIView()
  public init() {}
  open func viewDidLoad() {}
  open func viewWillAppear(_ animated: Bool) {}
  open func viewDidDisappear(_ animated: Bool) {}
}
