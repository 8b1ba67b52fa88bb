import { LoaderCircle, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import {
  Button as AriaButton,
  Tooltip,
  TooltipTrigger,
  type ButtonProps as AriaButtonProps,
} from 'react-aria-components'
import styles from './button.module.css'

interface ButtonProps extends Omit<AriaButtonProps, 'children' | 'className'> {
  readonly variant?: 'default' | 'primary' | 'danger' | 'quiet'
  readonly size?: 'small' | 'medium' | 'large'
  readonly icon?: LucideIcon
  readonly children?: ReactNode
}

export function Button({
  variant = 'default',
  size = 'medium',
  icon: Icon,
  children,
  ...props
}: ButtonProps): ReactNode {
  return (
    <AriaButton {...props} className={styles.button} data-variant={variant} data-size={size} data-square={!children}>
      {props.isPending ? <Spinner /> : Icon && <Icon />}
      {children}
    </AriaButton>
  )
}

export function IconButton({ label, ...props }: Omit<ButtonProps, 'children'> & { readonly label: string }): ReactNode {
  return (
    <TooltipTrigger delay={400}>
      <Button {...props} aria-label={label} />
      <Tooltip className={styles.tooltip} offset={6} placement="bottom">
        {label}
      </Tooltip>
    </TooltipTrigger>
  )
}

export function Spinner(): ReactNode {
  return <LoaderCircle className={styles.spinner} />
}
